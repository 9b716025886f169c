"""Follows every process's journal, and answers the threads that wait in the recorder."""

import contextlib
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator

from msdump import _reasons as reasons
from msdump._inject.processes import has_mapped, is_running, parent_of, terminate_with_wrappers
from msdump._inject.sockets import connections
from msdump._journal.conversation import Conversation, Request, TargetGone
from msdump._journal.protocol import Decision, Question
from msdump._journal.reader import journal_ids
from msdump._record.operator_selection import OperatorSelection
from msdump._record.recording import Recording
from msdump._record.selection import is_in_range, is_selected
from msdump._record.traced_process import TracedProcess
from msdump._session.worker_pool import WorkerPool
from msdump._snapshot.dumper import Dumper
from msdump._snapshot.flight import Flight
from msdump._snapshot.keeper import Keeper
from msdump._snapshot.shadows import give_shadow
from msdump._snapshot.staging import Staging
from msdump._units import counted

_POLL_SECONDS = 0.05
_SECONDS_FOR_STRAGGLERS = 3
_SECONDS_FOR_OPEN_DUMPS = 10


class Collector:
    """Works in threads from `start` to `finish`. If it fails, the program keeps running without being recorded."""

    def __init__(
        self, recording: Recording, listener: socket.socket, supervisor_name: str, announce: Callable[[str], None]
    ) -> None:
        self._recording = recording
        self._listener = listener
        self._supervisor_name = supervisor_name
        self._keeper = Keeper(recording)
        self._staging = Staging()
        self._operators = OperatorSelection(recording)
        self.flight = Flight(self._keeper, self._staging, announce) if recording.settings.mode == "flight" else None
        self._mode = self.flight or Dumper(self._keeper, self._staging)
        self._processes: dict[int, TracedProcess] = {}
        # The journals that may still grow.
        self._followed: set[int] = set()
        # By journal. A process in a pid namespace of its own journals another pid than the one that msdump sees.
        self._callers: dict[int, int] = {}
        self._next_showing: dict[int, float] = {}
        self._talks: set[socket.socket] = set()
        self._stopping = threading.Event()
        self._failed = False
        self._program: int | None = None
        self._has_stopped_program = False
        self._poller = threading.Thread(target=self._poll, daemon=True)
        self._answerers = WorkerPool(self._answer_calls)

    def start(self) -> None:
        self._poller.start()
        self._answerers.start()

    def note_program(self, pid: int) -> None:
        self._program = pid

    def has_enough(self) -> bool:
        """Whether staying attached would add nothing."""
        settings = self._recording.settings
        with self._recording.lock:
            done = self._keeper.attempts if settings.mode == "dump" else self._recording.run_stats.seen.total()
        count = settings.select.count
        return self._failed or self._has_stopped_program or (count is not None and done >= count)

    def wait_for_stragglers(self) -> None:
        """Waits briefly for the program's child processes, which often end a moment after the program."""
        with contextlib.suppress(KeyboardInterrupt):
            _wait_while(self._recording.has_hooked_processes, _SECONDS_FOR_STRAGGLERS)

    def finish(self, *, program_failed: bool) -> None:
        self._recording.stop_recorders()
        _wait_while(self._has_open_dumps, _SECONDS_FOR_OPEN_DUMPS)
        self._stopping.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._poller.join()
        # A child that outlives the program may be waiting; the end of file lets it go on.
        for connection in self._talks.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._answerers.join()
        self._staging.close()
        with self._reporting_failure():
            self._read_the_rest(program_failed=program_failed)

    def _has_open_dumps(self) -> bool:
        """A process that is still running may have launches that are not read yet, or whose copies have not arrived."""
        if self._talks or self._failed:
            return bool(self._talks)
        with self._reporting_failure(), self._recording.lock:
            for process in list(self._processes.values()):
                if process.pipeline and is_running(process.record.pid):
                    process.catch_up()
        return self._mode.awaits_copies

    def _read_the_rest(self, *, program_failed: bool) -> None:
        run_stats = self._recording.run_stats
        if not self._failed:
            self._discover()
        outliving = []
        for process in list(self._processes.values()):
            while not self._failed and process.read_batch():
                self._recording.progress(f"writing the capture: {counted(run_stats.seen.total(), 'launch')} so far")
            process.journal.close()
        if not self._failed:
            self._mode.finish(failed=program_failed)
        for process in list(self._processes.values()):
            if running := is_running(process.record.pid):
                outliving.append(reasons.OUTLIVED.given(process.record.pid))
            process.close(reasons.CUT_SHORT if running else None)
        if not self._recording.attached and self._recording.has_hooked_processes():
            for warning in outliving or [reasons.CHILD_OUTLIVED]:
                run_stats.miss_launches(warning)

    @contextlib.contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except TargetGone:
            pass
        except Exception as error:
            self._failed = True
            self._recording.run_stats.miss_launches(reasons.STOPPED_EARLY.given(_cause_of(error)))
            self._recording.stop_recorders()

    def _process(self, journal_id: int) -> TracedProcess:
        if journal_id not in self._processes:
            self._processes[journal_id] = TracedProcess(self._recording, journal_id, self._parent)
            self._followed.add(journal_id)
        return self._processes[journal_id]

    def _parent(self, journal_id: int, position: int) -> TracedProcess:
        """Returns the parent process, after reading its journal past the record of the fork at `position`."""
        parent = self._process(journal_id)
        parent.read_to(position + 1)
        return parent

    def _discover(self) -> None:
        with self._recording.lock:
            for journal_id in journal_ids(self._recording.journal_folder):
                if journal_id not in self._processes:
                    self._process(journal_id).read_batch()
                    self._process(journal_id).journal.close()

    def _poll(self) -> None:
        with self._reporting_failure():
            busy = False
            # A launch that has left the flight window by the time it is read costs far less.
            pause_if_busy = _POLL_SECONDS / 2 if self.flight else 0
            while not self._stopping.wait(pause_if_busy if busy else _POLL_SECONDS) and not self._failed:
                self._discover()
                busy = False
                for journal_id in sorted(self._followed.copy()):
                    with self._recording.lock:
                        busy |= self._follow(journal_id)
                busy |= self._mode.watch()
                self._stop_if_enough()

    def _follow(self, journal_id: int) -> bool:
        """Returns False when the journal had nothing new."""
        process = self._processes[journal_id]
        has_news = process.read_batch()
        if not has_news and _has_ended(self._callers.get(journal_id, process.record.pid)):
            # It may have written more just before it ended.
            has_news = process.read_batch()
            if not has_news:
                self._followed.remove(journal_id)
                process.has_ended = True
                process.journal.close()
        if not has_news or time.monotonic() >= self._next_showing.get(journal_id, 0):
            self._next_showing[journal_id] = time.monotonic() + _POLL_SECONDS
            process.records.show_running()
        return has_news

    def _answer_calls(self) -> None:
        with self._reporting_failure():
            for connection, pid in connections(self._listener):
                self._talks.add(connection)
                try:
                    self._answerers.become_busy()
                    if not (self._failed or self._stopping.is_set()):
                        self._answer(Conversation(connection), pid)
                except TargetGone:
                    pass
                finally:
                    self._talks.remove(connection)
                    connection.close()
                if not self._answerers.become_idle():
                    return

    def _answer(self, talk: Conversation, pid: int) -> None:
        request = talk.next_request()
        process = self._catch_up(talk, request)
        if request.question == Question.ROOM:
            seconds = self._recording.settings.dump.stream_timeout
            has_room = isinstance(self._mode, Dumper) and self._mode.make_room(process, talk, seconds)
            talk.proceed(Decision.SELECTED if has_room else Decision.RING_FULL)
            return
        with self._recording.lock:
            self._callers[request.journal] = pid
            self._followed.add(request.journal)
            if request.question == Question.IN_RANGE:
                talk.proceed(Decision.SELECTED if self._is_in_range(process) else Decision.FILTERED)
                return
            if request.question in (Question.RULING, Question.RULING_IN_GRAPH):
                function = process.mirror.code.function(request.handle, request.key)
                operator = process.describer.operator_of(function)
                selected = is_selected(self._recording.settings.select, function, operator, process.record.rank)
                if request.question == Question.RULING:
                    selected &= self._is_in_range(process)
                is_wanted, may_change = self._operators.ruling_on(process, request.thread, function)
                ruling = Decision.SELECTED if selected and is_wanted else Decision.FILTERED
                talk.proceed(ruling, resumes=selected and may_change)
                return
            if (launch := process.announced.get(request.thread)) is None:
                return  # the thread gave up waiting
            launch.busy = True
        try:
            if request.question == Question.SHADOW:
                self._mode.pipeline_of(process)
                give_shadow(self._recording, process, launch, talk, self._staging)
                ruling = Decision.SELECTED
            else:
                ruling = self._mode.answer(process, launch, talk, lambda: self._catch_up(talk, talk.next_request()))
        except TargetGone:
            if self._stopping.is_set() and is_running(process.record.pid):
                launch.record.reason = reasons.CUT_SHORT
            raise
        finally:
            with self._recording.lock:
                launch.busy = False
                process.flush()
        self._stop_if_enough()
        talk.proceed(ruling)

    def _is_in_range(self, process: TracedProcess) -> bool:
        return is_in_range(self._recording.settings.trigger, [name for _, name in process.mirror.ranges])

    def _stop_if_enough(self) -> None:
        recording = self._recording
        with recording.lock:
            is_due = recording.settings.trigger.stop and not self._has_stopped_program
            if is_due := is_due and self._keeper.triggers.is_any_process_done():
                self._has_stopped_program = True
                recording.run_stats.warn(reasons.ENOUGH)
        if recording.attached and self.has_enough():
            recording.stop_recorders()
        elif is_due:
            self._stop_program()

    def _stop_program(self) -> None:
        # A pid may have been reused since its process ended.
        recorded = [process.record.pid for process in list(self._processes.values())]
        victims = [pid for pid in recorded if has_mapped(pid, self._recording.journal_folder)]
        if self._program is not None and parent_of(self._program) == os.getpid():
            victims.insert(0, self._program)
        terminate_with_wrappers(victims, mark=self._supervisor_name)

    def _catch_up(self, talk: Conversation, request: Request) -> TracedProcess:
        while True:
            with self._recording.lock:
                process = self._process(request.journal)
                if process.journal.position < request.position and not process.read_batch():
                    raise TargetGone
                if process.journal.position >= request.position:
                    return process
            talk.keep_waiting()


def _has_ended(pid: int) -> bool:
    """The pid is 0 until the journal's first record is read."""
    return pid != 0 and not is_running(pid)


def _cause_of(error: Exception) -> str:
    if not isinstance(error, OSError):
        return repr(error)
    return f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)


def _wait_while(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while condition() and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS / 10)
