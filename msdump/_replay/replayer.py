"""`msdump.replay`."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from msdump._config.values import MAX_SECONDS
from msdump._errors import CannotReplay, MsdumpError
from msdump._replay.device import DeviceExecutor
from msdump._replay.engines import find_engine
from msdump._replay.execution import Executor, Variation
from msdump._replay.judge import Judge
from msdump._replay.kernel_choice import Source, captured_kernel, kernel_from_source
from msdump._replay.model import Model, ModelExecutor, load_model
from msdump._replay.result import ReplayResult
from msdump._store.launch import Launch

DEFAULT_TIMEOUT = 60.0


def replay(
    launch: Launch,
    engine: str = "sim",
    *,
    source: str | os.PathLike[str] | None = None,
    model: str | Model | None = None,
    device: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    trust: bool = False,
    progress: Callable[[str], None] = lambda _step: None,
) -> ReplayResult:
    """Runs a dumped launch again and compares its outputs with the captured ones.

    The captured binary runs unless `source` (an Ascend C file) or `model` (a function, or
    "FILE.py:FUNCTION") is given. Raises MsdumpError if the launch cannot be run at all.
    """
    if not 0 < timeout <= MAX_SECONDS:
        raise MsdumpError(f"the timeout is {timeout}: give seconds, above 0 and at most {MAX_SECONDS}")
    if not launch.dumped or launch.arg_block is None:
        raise CannotReplay(f"launch {launch.id} ({launch.kernel}) has no saved inputs to replay: {launch.reason}")
    if source is not None and model is not None:
        raise MsdumpError("give either --source or --model, not both")
    runtime = find_engine(engine)
    if source is None and engine == "sim" and launch._signature:
        source = launch._signature.source

    try:
        temporary = tempfile.TemporaryDirectory(prefix="msdump-replay-")
        folder = Path(temporary.name).absolute()
        executor: Executor
        if model is not None:
            executor = ModelExecutor(launch, load_model(model) if isinstance(model, str) else model, timeout)
        else:
            if source is not None:
                progress(f"compiling {source}")
                kernel = kernel_from_source(launch, runtime, folder, Source(Path(source)))
            else:
                kernel = captured_kernel(launch, runtime, folder, trust)
            executor = DeviceExecutor(
                launch, runtime, kernel, device=device, timeout=timeout, from_source=source is not None
            )
        progress("running")
        execution = executor.run(folder, Variation())
        judge = Judge(launch, executor, folder, source is None and model is None, progress)
        verdict, reason = judge.judge(execution)
    except OSError as error:
        raise MsdumpError(f"cannot replay: {error}. Replay needs room in TMPDIR for the launch's tensors") from error
    return ReplayResult(launch, verdict, reason, judge.mismatches, judge.findings, execution, temporary)
