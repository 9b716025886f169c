"""One replay among many: a launch, with the values that a sweep chose for it."""

from dataclasses import dataclass, replace
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._replay.choice import Choice, choose
from msdump._replay.options import ReplayOptions
from msdump._replay.replayer import run_choice
from msdump._replay.report import ReplayReport, report_of
from msdump._replay.saved import save_not_run, save_replay
from msdump._replay.sweep import with_macro_hint
from msdump._store.launch import StoredLaunch
from msdump._store.values import Value


@dataclass(frozen=True)
class Variant:
    launch: StoredLaunch
    # They hold the swept values already.
    options: ReplayOptions
    swept: dict[str, Value]
    # The folder for its tensors and its result.
    save: Path | None

    def replay(self) -> ReplayReport:
        try:
            return replace(run_and_save(choose(self.launch, self.options), self.options, self.save), swept=self.swept)
        except MsdumpError as error:
            return self.not_run(str(error))

    def not_run(self, reason: str) -> ReplayReport:
        reason = with_macro_hint(reason, self.swept)
        try:
            if self.save:
                save_not_run(self.launch, reason, self.save)
        except MsdumpError as error:
            reason = "\n".join(dict.fromkeys((reason, str(error))))
        return ReplayReport(self.launch.id, self.launch.kernel, "unchecked", reason, swept=self.swept, ran=False)


def run_and_save(choice: Choice, options: ReplayOptions, save: Path | None) -> ReplayReport:
    result = run_choice(choice, options)
    return replace(report_of(result), saved=list(map(str, save_replay(result, save))) if save else [])
