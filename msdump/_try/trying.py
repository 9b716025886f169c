"""One `msdump try` from start to end, for the command and for pytest alike."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._replay.options import DEFAULT_TIMEOUT, AnyPath
from msdump._try.bench import Bench
from msdump._try.case import Cases, CaseSource
from msdump._try.options import TryOptions
from msdump._try.outcome import Outcome
from msdump._try.runner import ERRORS_IN_A_CASE
from msdump._try.saving import check_output, save_trials
from msdump._try.search import Results, Search


def try_cases(cases: Cases, options: TryOptions, new_folder: Callable[[], AnyPath]) -> Results:
    """`new_folder` gives the capture its place if there is something to save and the options name none."""
    options.check()
    source = CaseSource(cases, options.seed)
    if options.output is not None:
        check_output(Path(options.output))
    try:
        with (
            tempfile.TemporaryDirectory(prefix="msdump-try-") as folder,
            closing(Bench(options, Path(folder).absolute())) as bench,
        ):
            results = Search(bench, source, options).run()
            if saved := [trial for trial in results.shown if trial.outcome.evidence]:
                results.capture = str(new_folder() if options.output is None else options.output)
                save_trials(saved, Path(results.capture))
                launch = [saved[0].outcome.report.launch] * (len(saved) > 1)
                flags = _replay_flags(options, bench.trees, saved[0].outcome)
                results.replay_command = ["replay", results.capture, *launch, *flags]
            for trial in results.shown:
                trial.outcome.drop_evidence()
            return results
    except OSError as error:
        raise MsdumpError(f"cannot run the cases: {error}. They need room in TMPDIR for their tensors") from error


def _replay_flags(options: TryOptions, trees: tuple[Path, ...], outcome: Outcome) -> Iterator[str]:
    evidence = outcome.evidence
    assert evidence is not None
    is_warning = outcome.fault and outcome.fault[0] in ERRORS_IN_A_CASE and options.fail_on == "error"
    fail_on = "warning" if is_warning else options.fail_on
    rtol, atol = evidence.launch.tolerance
    is_instance = evidence.entry != evidence.launch.kernel
    flags: dict[str, list[object]] = {
        "--source": [options.source],
        "--entry": [evidence.entry if is_instance else None],
        "--checkout": list(trees),
        "-I": list(options.include_dirs),
        "-D": list(options.defines),
        "--rtol": [rtol],
        "--atol": [atol],
        "--fail-on": [None if fail_on == "error" else fail_on],
        "--timeout": [None if options.timeout == DEFAULT_TIMEOUT else options.timeout],
        "--ignore": list(options.ignore),
        "--auto-sync": [{None: None, True: "on", False: "off"}[options.auto_sync]],
    }
    for flag, values in flags.items():
        for value in values:
            yield from () if value is None else (flag, str(value))
