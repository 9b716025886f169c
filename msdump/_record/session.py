"""One `msdump run`, from the first check to the closed capture."""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msdump
from msdump._config.settings import Settings
from msdump._format import RunRecord
from msdump._kernel.names import matches
from msdump._mirror.process import text_of
from msdump._paths import hooks_folder
from msdump._record.collector import Collector
from msdump._record.program import StartError, find_program, inherited_environment, run_program
from msdump._record.protocol import agent_setup
from msdump._record.recording import Recording
from msdump._record.sockets import listen
from msdump._record.supervisor import Supervisor
from msdump._record.tally import Tally
from msdump._sim.environment import with_simulated_runtime
from msdump._store.writer import CaptureWriter, IfExists


@dataclass(frozen=True)
class Outcome:
    exit_status: int
    tally: Tally


def record(
    command: Sequence[str],
    output: Path,
    settings: Settings,
    if_exists: IfExists = "refuse",
    progress: Callable[[str], None] = lambda _message: None,
) -> Outcome:
    environment = inherited_environment() | settings.env
    if settings.sim:
        environment = with_simulated_runtime(environment)
    # Checked first, so that a mistyped command does not cost the capture that --overwrite would replace.
    executable = find_program(command[0], environment)
    with _work_folder() as work_name:
        work = Path(work_name).absolute()
        gate = _preloadable_gate(work)
        recording = Recording(settings, CaptureWriter(output.absolute(), if_exists), work, progress)
        words = [text_of(os.fsencode(word)) for word in command]
        run = RunRecord(msdump.__version__, recording.host, words, settings.mode, time.time_ns())
        recording.writer.write_run(run)

        listener, dumper_name = listen()
        recorder = hooks_folder() / "libmsdump_recorder.so"
        supervisor = Supervisor(work, agent_setup(settings, recorder, dumper_name, recording.journal_folder))
        collector = Collector(recording, listener)
        collector.start()
        try:
            run.exit_status = run_program(executable, command, _gated(environment, gate, supervisor.socket_name))
        finally:
            for problem in supervisor.stop():
                recording.tally.warn(problem)
            collector.finish()
            listener.close()
            for glob in settings.kernels if recording.tally.seen else ():
                if not any(matches(kernel, [glob]) for kernel in recording.tally.seen):
                    recording.tally.warn(f"the signature {glob!r} matches none of the kernels that were launched")
            run.warnings = recording.tally.warnings
            # If the disk has filled or gone, the collector has said so.
            with suppress(OSError):
                recording.writer.write_run(run)
    return Outcome(run.exit_status, recording.tally)


def _work_folder() -> "tempfile.TemporaryDirectory[str]":
    try:
        return tempfile.TemporaryDirectory(prefix="msdump-", ignore_cleanup_errors=True)
    except OSError as error:
        raise StartError(f"cannot make a temporary folder: {error}. Point TMPDIR at a writable one") from error


def _preloadable_gate(work: Path) -> Path:
    """LD_PRELOAD has no way to quote a space or a colon."""
    gate = hooks_folder() / "libmsdump_gate.so"
    (work / gate.name).symlink_to(gate)
    for path in (gate, work / gate.name):
        if not set(str(path)) & set(" :"):
            return path
    raise StartError("both msdump's folder and TMPDIR have a space or a colon in their paths: set another TMPDIR")


def _gated(environment: dict[str, str], gate: Path, supervisor_name: str) -> dict[str, str]:
    def joined(*parts: str | None) -> str:
        return ":".join(filter(None, parts))

    return environment | {
        "LD_PRELOAD": joined(environment.get("LD_PRELOAD"), str(gate)),
        "MSDUMP_SUPERVISOR": supervisor_name,
        # AddressSanitizer otherwise refuses to start behind a preloaded library.
        "ASAN_OPTIONS": joined("verify_asan_link_order=0", environment.get("ASAN_OPTIONS")),
    }
