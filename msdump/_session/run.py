"""One `msdump run`, from the first check to the closed capture, and the part of it that `attach` shares."""

import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msdump
from msdump import _reasons as reasons
from msdump._config.settings import Settings
from msdump._format import RunRecord
from msdump._inject.program import StartError, find_program, inherited_environment, run_program
from msdump._inject.sockets import listen
from msdump._inject.supervisor import Supervisor
from msdump._inject.unhooked import Notices
from msdump._inject.work_folder import share_journals, work_folder
from msdump._journal.agent_setup import agent_setup
from msdump._kernel.names import matches
from msdump._mirror.fields import text_of
from msdump._paths import hooks_folder
from msdump._record.recording import Recording
from msdump._record.run_stats import RunStats
from msdump._session.collector import Collector
from msdump._sim_environment import with_simulated_runtime
from msdump._store.writer import CaptureWriter, IfExists


@dataclass(frozen=True)
class Outcome:
    exit_status: int
    run_stats: RunStats


@dataclass(frozen=True)
class Session:
    run: RunRecord
    setup: dict[str, Any]
    supervisor: Supervisor
    collector: Collector
    notices: Notices


def record(
    command: Sequence[str],
    output: Path,
    settings: Settings,
    if_exists: IfExists = "refuse",
    progress: Callable[[str], None] = lambda _message: None,
    announce: Callable[[str], None] = lambda _message: None,
) -> Outcome:
    environment = inherited_environment() | settings.env
    if settings.sim:
        environment = with_simulated_runtime(environment)
    # Checked first, so that a mistyped command does not cost the capture that --overwrite would replace.
    executable = find_program(command[0], environment)
    with work_folder() as work:
        gate = _preloadable_gate(work)
        recording = Recording(settings, CaptureWriter(output.absolute(), if_exists), work, progress)
        with open_session(recording, work, [os.fsencode(word) for word in command], announce) as session:
            environment = _gated(environment, gate, session.notices.gate_setting(session.supervisor.socket_name))
            flight = session.collector.flight
            on_usr1 = flight.request_save if flight else None
            status = run_program(
                executable, command, environment, session.collector.note_program, on_usr1, session.supervisor.hurry
            )
            if status is None:
                status = 128 + signal.SIGTERM
                recording.run_stats.miss_launches(reasons.TERMINATED)
            else:
                session.collector.wait_for_stragglers()
            session.run.exit_status = status
    return Outcome(status, recording.run_stats)


@contextmanager
def open_session(
    recording: Recording,
    work: Path,
    command: Sequence[bytes],
    announce: Callable[[str], None],
    attachment: int = 0,
    target: int | None = None,
) -> Iterator[Session]:
    settings, run_stats = recording.settings, recording.run_stats
    run = RunRecord(msdump.__version__, recording.host, list(map(text_of, command)), settings.mode, time.time_ns())
    run.dumps_graphs = settings.graphs
    listener, dumper_name = listen(ancestor=target)
    journals = share_journals(work)
    with closing(recording), listener, closing(Notices(journals)) as notices:
        recording.writer.write_run(run)
        recorder = hooks_folder() / "libmsdump_recorder.so"
        setup = agent_setup(settings, recorder, dumper_name, journals, attachment)
        supervisor = Supervisor(work, setup, notices)
        collector = Collector(recording, listener, supervisor.socket_name, announce)
        collector.start()
        try:
            yield Session(run, setup, supervisor, collector, notices)
        finally:
            collector.finish(program_failed=bool(run.exit_status))
            for problem in supervisor.stop():
                run_stats.warn(problem)
            for warning in notices.warnings():
                run_stats.miss_launches(warning)
            for glob in settings.kernels if run_stats.seen else ():
                if not any(matches(kernel, [glob], run_stats.operators.get(kernel)) for kernel in run_stats.seen):
                    run_stats.remark(reasons.UNMATCHED_SIGNATURE.given(glob))
            run.culprits = [suspect.culprit for suspect in run_stats.culprits()]
            run.warnings, run.graphs = [*run_stats.warnings], run_stats.graphs
            run.missed_launches = run_stats.missed_launches
            run.launches = recording.writer.launch_counts()
            # If the disk has filled or gone, the collector has said so.
            with suppress(OSError):
                recording.writer.write_run(run)


def _preloadable_gate(work: Path) -> Path:
    """LD_PRELOAD has no way to quote a space or a colon."""
    gate = hooks_folder() / "libmsdump_gate.so"
    (work / gate.name).symlink_to(gate)
    for path in (gate, work / gate.name):
        if not set(str(path)) & set(" :"):
            return path
    raise StartError(
        "the paths of both msdump's folder and TMPDIR contain a space or a colon, which LD_PRELOAD cannot handle: "
        "set TMPDIR to another folder"
    )


def _gated(environment: dict[str, str], gate: Path, setting: str) -> dict[str, str]:
    def joined(*parts: str | None) -> str:
        return ":".join(filter(None, parts))

    return environment | {
        "LD_PRELOAD": joined(environment.get("LD_PRELOAD"), str(gate)),
        "MSDUMP_SUPERVISOR": setting,
        # AddressSanitizer otherwise refuses to start behind a preloaded library.
        "ASAN_OPTIONS": joined("verify_asan_link_order=0", environment.get("ASAN_OPTIONS")),
    }
