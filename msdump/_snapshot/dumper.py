"""Dump mode: answers a launch for which the recorder has no rule, or no room."""

import time
from collections.abc import Callable
from contextlib import closing

from msdump import _reasons as reasons
from msdump._format import Reason
from msdump._inject.processes import is_running
from msdump._journal.conversation import Conversation
from msdump._journal.protocol import Decision, EntryWord, Refusal, Reuse, Source
from msdump._record.open_launch import OpenLaunch
from msdump._record.traced_process import TracedProcess
from msdump._snapshot.backlog import Backlog
from msdump._snapshot.blocking import BlockingDump
from msdump._snapshot.keeper import Keeper, Keeping, noting_failure
from msdump._snapshot.live_arguments import LiveArguments, Stream
from msdump._snapshot.ring import entry_size
from msdump._snapshot.rules import Rule, rule_for
from msdump._snapshot.staging import Staging

# For a stream to deliver tensors that may hold pointers, although nothing says so.
_SECONDS_FOR_A_LOOK = 0.25
# After so long with no progress, the room is taken to be held by a kernel that waits for this launch.
_SECONDS_FOR_ROOM = 1
_SECONDS_BETWEEN_LOOKS = 0.0005
# With these, a selected kernel has run and nothing has looked at its tensors.
_NOT_COPIED = frozenset(
    each.code
    for each in (
        *(reasons.IN_CONDITIONAL, reasons.BEGUN_BEFORE_ATTACH, reasons.GRAPH_OVER_RING, reasons.OVER_GRAPH_BYTES),
        *(reasons.SHADOW_FAILED, reasons.PINNING_FAILED, reasons.RING_STAYED_FULL, reasons.QUEUEING_FAILED),
        *(reasons.UNKNOWN_SIZE, reasons.UNREAD_ARGUMENTS, reasons.ARGUMENTS_CHANGED, reasons.MEMORY_CHANGED),
        reasons.STREAM_FULL,
    )
)


class Dumper:
    def __init__(self, keeper: Keeper, staging: Staging) -> None:
        self._keeper = keeper
        self._recording = keeper.recording
        self._settings = settings = keeper.recording.settings
        self._staging = staging
        # The program must not run past its last dump.
        self._waits = settings.dump.wait or (settings.trigger.stop and not settings.trigger.nan)
        self._backlogs: dict[TracedProcess, Backlog] = {}
        self._stalled: set[Stream] = set()

    @property
    def awaits_copies(self) -> bool:
        with self._recording.lock:
            return any(not backlog.is_empty and is_running(each.record.pid) for each, backlog in self._backlogs.items())

    def answer(
        self, process: TracedProcess, launch: OpenLaunch, talk: Conversation, await_launch: Callable[[], object]
    ) -> Decision:
        """Returns the ruling on the function."""
        must_block = self._waits
        with closing(LiveArguments(self._recording, process, launch, talk, self._staging, self._stalled)) as live:
            launch.record.reason = reasons.INCOMPLETE
            if not must_block:
                with noting_failure(launch.record):
                    must_block = not self._queue_copies(live)
            if must_block:
                backlog = self._backlogs.get(process)
                BlockingDump(self._keeper, live).run(await_launch, backlog.advance if backlog else lambda: None)
        with self._recording.lock:
            if launch.record.reason is not reasons.NOT_LANDED and (launch.accepted or not must_block):
                self._keeper.count_attempt(launch.record)
            return self._keeper.why_to_stop(process, launch) or Decision.SELECTED

    def pipeline_of(self, process: TracedProcess) -> Backlog:
        with self._recording.lock:
            if process not in self._backlogs:
                process.pipeline = self._backlogs[process] = Backlog(self._keeper, process)
            return self._backlogs[process]

    def make_room(self, process: TracedProcess, talk: Conversation, seconds: float) -> bool:
        """Stores all copies that have arrived, so that the next launches find room without asking."""
        backlog, deadline = self.pipeline_of(process), time.monotonic() + seconds
        was_empty = backlog.is_empty
        while not backlog.advance():
            talk.keep_waiting()
            if backlog.is_empty or time.monotonic() > deadline:
                return backlog.is_empty and not was_empty
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return True

    def watch(self) -> bool:
        """Returns whether it found work."""
        found_work = False
        for process, backlog in list(self._backlogs.items()):
            found_work |= backlog.advance()
            if process.has_ended:
                self._end(process, backlog)
                with self._recording.lock:
                    process.pipeline = None
                    del self._backlogs[process]
        return found_work

    def finish(self, *, failed: bool) -> None:
        for process, backlog in self._backlogs.items():
            if is_running(process.record.pid):
                backlog.advance(reasons.CUT_SHORT)
            else:
                self._end(process, backlog)
        run_stats = self._recording.run_stats
        codes = {each.code for each in run_stats.not_dumped_because if isinstance(each, Reason)}
        if self._settings.trigger.nan and codes & _NOT_COPIED:
            run_stats.warn(reasons.NAN_MAY_BE_MISSED)

    def _end(self, process: TracedProcess, backlog: Backlog) -> None:
        backlog.advance(reasons.ENDED_BEFORE_OUTPUTS)
        if backlog.ring.awaits_relay:
            with self._recording.lock:
                self._recording.run_stats.warn(reasons.LAST_MOMENT_MISSED.given(process.record.pid))

    def _queue_copies(self, live: LiveArguments) -> bool:
        """Returns False if the launch has to take the blocking path."""
        process, launch, talk = live.process, live.launch, live.talk
        backlog = self.pipeline_of(process)
        if backlog.pin(talk):
            return False
        live.complete_arguments(lambda: self._await_stream(live, backlog, is_needed=True))
        self._keeper.triggers.require_admission(process.record.pid, launch.record)
        keeping = Keeping(self._keeper, process, launch)
        keeping.plan(is_forecast=True)
        if live.follow_pointers_in_tensors(lambda is_needed: self._await_stream(live, backlog, is_needed=is_needed)):
            keeping.plan(is_forecast=True)
        rule = self._rule_for(live)
        # A queued copy of memory that does not exist would fail the program's stream.
        if any(term.source is Source.UNCHECKED and term.operand for term in rule.terms):
            return False
        is_shortened = launch.seen.function in self._keeper.guess_limits
        if not is_shortened and entry_size(keeping.inputs, keeping.outputs) > backlog.ring.room:
            return False
        # Its only other copy lies in TMPDIR.
        if self._settings.dump.store == "tensors" and not self._keeper.triggers.are_after_the_kernel:
            self._keeper.store_binary(launch.seen.function.binary)
        how = backlog.give_rule(launch, rule, talk)
        status, may_find_room = talk.queue_copies(*how), True
        while status == Refusal.RING_FULL and may_find_room:
            may_find_room = self.make_room(process, talk, live.patience(_SECONDS_FOR_ROOM))
            status = talk.queue_copies(*how)
        if not status:
            launch.record.reason = reasons.NOT_LANDED
        return not status

    def _rule_for(self, live: LiveArguments) -> Rule:
        trigger, dump = self._settings.trigger, self._settings.dump
        with self._recording.lock:
            function = live.launch.seen.function
            signature = live.process.describer.signature_of(function)
            max_guess = self._keeper.guess_limits.get(function, dump.max_guess)
            rule = rule_for(live.launch, signature, max_guess, wants_outputs=dump.outputs)
        needs_each_launch = trigger.first or trigger.when or live.has_read_size_record_index
        return rule._replace(reuse=Reuse.NEVER) if needs_each_launch else rule

    def _await_stream(self, live: LiveArguments, backlog: Backlog, *, is_needed: bool) -> None:
        """Gives earlier work time to write the memory that is about to be read.

        Unlike a synchronise, this does not consume the stream's error. If the time was too short, the queued copies
        reveal that later.
        """
        if live.has_awaited_stream:
            return
        live.has_awaited_stream = live.launch.record.synchronized = True
        seconds = self._settings.dump.stream_timeout
        deadline = time.monotonic() + live.patience(seconds if is_needed else min(seconds, _SECONDS_FOR_A_LOOK))
        if not (name := live.talk.mark_stream()):
            return
        try:
            while not (has_landed := backlog.ring.has_mark(name, EntryWord.LANDED)) and time.monotonic() < deadline:
                live.talk.keep_waiting()
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        finally:
            backlog.ring.release(name)
        if is_needed or has_landed:
            live.note_stalling(is_stalled=not has_landed)
