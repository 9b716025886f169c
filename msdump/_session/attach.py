"""One `msdump attach`: switches the recorder on in a running process, and off again."""

import math
import secrets
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from msdump import _reasons as reasons
from msdump._config.settings import Settings
from msdump._inject.mailbox import build_of
from msdump._inject.processes import children_of, is_running
from msdump._inject.target import CannotAttach, Target, claim_target
from msdump._inject.work_folder import work_folder
from msdump._paths import hooks_folder
from msdump._record.recording import Recording
from msdump._record.run_stats import RunStats
from msdump._session.run import Session, open_session
from msdump._store.writer import CaptureWriter, IfExists

_POLL_SECONDS = 0.02
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_MAX_CHILDREN_LISTED = 16


def record_running(
    pid: int,
    output: Path,
    settings: Settings,
    if_exists: IfExists,
    duration: float | None,
    progress: Callable[[str], None],
    announce: Callable[[str], None],
) -> RunStats:
    # Checked first, so that a mistyped pid does not cost the capture that --overwrite would replace.
    with claim_target(pid) as target, _noting_signals() as signals, work_folder() as work:
        target.require_sight_of(work.parent)
        target.require_sight_of(hooks_folder())
        recording = Recording(settings, CaptureWriter(output.absolute(), if_exists), work, progress, attached=True)
        attachment = 1 + secrets.randbits(63)
        with open_session(recording, work, target.command, announce, attachment, pid) as session:
            signals.call_on_each(session.supervisor.hurry)
            if flight := session.collector.flight:
                signal.signal(signal.SIGUSR1, lambda _number, _frame: flight.request_save())
            _switch_on(target, session, settings, attachment)
            _note_runtime(target, recording.run_stats)
            announce(f"attached to process {pid}; press Ctrl-C to detach")
            deadline = time.monotonic() + (math.inf if duration is None else duration)
            while not (
                signals.received or target.has_ended() or session.collector.has_enough() or time.monotonic() > deadline
            ):
                time.sleep(_POLL_SECONDS)
            if ended := target.has_ended():
                session.collector.wait_for_stragglers()
                # Only its parent learns whether it has failed.
                if flight:
                    flight.saves_at_end = True
            _warn_of_blind_spots(target, recording, ended=ended)
    announce(f"detached from process {pid}" if is_running(pid) else f"process {pid} has ended")
    return recording.run_stats


def _switch_on(target: Target, session: Session, settings: Settings, attachment: int) -> None:
    if mailbox := target.mailbox():
        if mailbox.build != build_of(session.setup):
            raise CannotAttach(
                target.pid, "it has the hooks of another build of msdump; use that build, or restart the program"
            )
        if (settings.dump.stacks or settings.select.scopes) and not mailbox.follows_queue:
            raise CannotAttach(
                target.pid,
                "`msdump run` hooked it without --stacks and --scope; leave out these flags, or restart the program",
            )
        mailbox.offer(bytes(session.setup["settings"]), attachment)
    elif obstacle := session.supervisor.hook_running_process(target.pid, target.claim):
        raise CannotAttach(target.pid, obstacle if is_running(target.pid) else "it has ended")


def _note_runtime(target: Target, run_stats: RunStats) -> None:
    """Reads from the mailbox whether the runtime is hooked, because a process that makes no call writes no journal."""
    if (mailbox := target.mailbox()) and mailbox.hooked_functions:
        run_stats.runtime_seen = True


def _warn_of_blind_spots(target: Target, recording: Recording, *, ended: bool) -> None:
    run_stats = recording.run_stats
    _note_runtime(target, run_stats)
    if ended and target.became_another_program():
        run_stats.miss_launches(reasons.BECAME_ANOTHER.given(target.pid))
    elif ended and recording.has_hooked_processes():
        run_stats.miss_launches(reasons.CHILD_OUTLIVED)
    elif not run_stats.runtime_seen:
        children = ", ".join(map(str, children_of(target.pid)[:_MAX_CHILDREN_LISTED]))
        warning = reasons.NO_RUNTIME_IN_PARENT if children else reasons.NO_RUNTIME
        run_stats.warn(warning.given(target.pid, children))


class _Signals:
    def __init__(self) -> None:
        self.received = False
        self._react: Callable[[], None] = lambda: None

    def note(self, _number: int, _frame: FrameType | None) -> None:
        self.received = True
        self._react()

    def call_on_each(self, react: Callable[[], None]) -> None:
        self._react = react
        if self.received:
            react()


@contextmanager
def _noting_signals() -> Iterator[_Signals]:
    """Only records signals, so that none interrupts an injection or the writing of the capture."""
    signals = _Signals()
    # Under nohup, a hang-up stays ignored.
    numbers = [n for n in _ENDING_SIGNALS if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
    previous = {n: signal.signal(n, signals.note) for n in numbers}
    try:
        yield signals
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
