"""Flight mode: has each selected launch's tensors copied on its own stream, and never synchronises."""

from collections.abc import Callable
from contextlib import closing

from msdump import _reasons as reasons
from msdump._inject.processes import is_running
from msdump._journal.conversation import CannotDump, Conversation
from msdump._journal.protocol import Decision, Reuse
from msdump._record.open_launch import OpenLaunch
from msdump._record.traced_process import TracedProcess
from msdump._snapshot.flight_window import Window
from msdump._snapshot.keeper import Keeper
from msdump._snapshot.live_arguments import LiveArguments
from msdump._snapshot.pipeline import spans_of
from msdump._snapshot.rules import Rule, rule_for
from msdump._snapshot.staging import Staging

# Each takes a descriptor and up to its whole budget of memory.
MAX_WINDOWS_OF_ENDED_PROCESSES = 8


class Flight:
    awaits_copies = False

    def __init__(self, keeper: Keeper, staging: Staging, announce: Callable[[str], None]) -> None:
        self._save_requested = self.saves_at_end = False
        self._recording = keeper.recording
        self._keeper = keeper
        self._staging = staging
        self._announce = announce
        self._windows: dict[TracedProcess, Window] = {}

    def answer(
        self, process: TracedProcess, launch: OpenLaunch, talk: Conversation, _await_launch: Callable[[], object]
    ) -> Decision:
        """Tells the recorder what to copy. The launch enters the window when its record is read."""
        window = self.pipeline_of(process)
        launch.record.reason = reasons.INCOMPLETE
        if status := window.pin(talk):
            launch.record.reason = reasons.PINNING_FAILED.given(status=status)
        else:
            talk.queue_copies(*window.give_rule(launch, self._rule_for(process, launch, talk), talk))
        return Decision.SELECTED

    def pipeline_of(self, process: TracedProcess) -> Window:
        with self._recording.lock:
            if process not in self._windows:
                self._drop_old_windows()
                process.pipeline = self._windows[process] = Window(self._keeper, process)
            return self._windows[process]

    def _rule_for(self, process: TracedProcess, launch: OpenLaunch, talk: Conversation) -> Rule:
        settings = self._recording.settings
        try:
            with closing(LiveArguments(self._recording, process, launch, talk, self._staging, set())) as live:
                live.complete_arguments(await_stream=None)
            spans_of(launch.record)
        except CannotDump as problem:
            # It still gets its marks, so that it is noticed if it hangs.
            launch.record.reason = problem.reason
            return Rule([], Reuse.NEVER, [])
        with self._recording.lock:
            signature = process.describer.signature_of(launch.seen.function)
            return rule_for(launch, signature, settings.dump.max_guess, wants_outputs=settings.flight.outputs)

    def request_save(self) -> None:
        """This is safe to call from a signal handler."""
        self._save_requested = True

    def watch(self) -> bool:
        with self._recording.lock:
            requested = self._save_requested
            if requested:
                self._save_requested = False
            suspects = self._recording.run_stats.suspects
            for window in self._windows.values():
                window.advance()
                known = len(suspects)
                window.check_for_hang()
                if requested:
                    window.save()
                for suspect in suspects[known:]:
                    self._announce(f"{suspect.sentence()}; the flight window is saved, and the program keeps running")
            if requested:
                self._announce("the flight window is saved, and the program keeps running")
        return False

    def finish(self, *, failed: bool) -> None:
        for window in self._windows.values():
            window.advance()
        failed |= self._save_requested or self.saves_at_end
        failed |= any(process.culprits.failures for process in self._windows)
        for process, window in self._windows.items():
            if failed and window.ring.awaits_relay and not window.closed:
                self._recording.run_stats.warn(reasons.LAST_MOMENT_MISSED.given(process.record.pid))
            window.finish(failed=failed)

    def _drop_old_windows(self) -> None:
        ended = [process for process in self._windows if not is_running(process.record.pid)]
        for process in ended[:-MAX_WINDOWS_OF_ENDED_PROCESSES]:
            window = self._windows.pop(process)
            process.catch_up()
            window.advance()
            window.discard(reasons.PROCESS_ENDED)
            self.saves_at_end |= window.closed
            process.pipeline = None
