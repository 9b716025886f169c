"""The code that a replay runs: the captured binary, or one built from source."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from msdump._errors import CannotReplay, MsdumpError
from msdump._kernel.elf import is_device_code
from msdump._kernel.names import operator_of
from msdump._replay.engines import Engine
from msdump._replay.plan import Kernel
from msdump._sim.compiler import compile_kernel
from msdump._sim.trust import is_trusted
from msdump._store.launch import Launch

_ALTERNATIVES = "give the kernel's source with --source, or a NumPy function with --model"


@dataclass(frozen=True)
class Source:
    path: Path
    include_dirs: tuple[Path, ...] = ()
    # NAME or NAME=VALUE
    defines: tuple[str, ...] = ()
    # An entry, or an instance of a template one, where the captured name does not tell.
    entry: str | None = None


def captured_kernel(launch: Launch, engine: Engine, folder: Path, trust: bool) -> Kernel:
    binary = launch._record.dump and launch._record.dump.binary
    if not binary:
        raise CannotReplay(f"launch {launch.id} was captured without its binary: {_ALTERNATIVES}")
    image = launch._blobs.read_all(binary.image)
    if is_device_code(image):
        if engine.name == "sim":
            raise CannotReplay(
                f"{launch.kernel} is device code, which only an NPU can run: {_ALTERNATIVES}, or use --engine acl"
            )
    elif not (trust or is_trusted(image)):
        raise CannotReplay(
            f"{launch.kernel} is native code that you did not build with `msdump sim cc`, and it would run with "
            f"your rights: pass --trust if you trust the capture's author, or {_ALTERNATIVES}"
        )
    path = folder / "kernel.o"
    path.write_bytes(image)
    if binary.sidecar:
        path.with_suffix(".json").write_bytes(launch._blobs.read_all(binary.sidecar))
    return Kernel(str(path), binary.loader, binary.options, launch.kernel)


def kernel_from_source(launch: Launch, engine: Engine, folder: Path, source: Source) -> Kernel:
    if engine.name != "sim":
        raise MsdumpError("--source builds the kernel for the CPU, so it needs --engine sim")
    path = folder / "kernel.o"
    entries = compile_kernel(source.path, path, defines=source.defines, include_dirs=source.include_dirs, trusted=False)
    candidates = entries_for(source.entry or launch.kernel, entries) or entries
    if len(candidates) != 1:
        raise CannotReplay(
            f"{source.path} has no entry named {launch.kernel}, and several others: {', '.join(entries)}"
        )
    return Kernel(str(path), "file", [], candidates[0])


def kernels_in_source(source: Source, kernels: Collection[str]) -> Collection[str]:
    """Which of a capture's kernels the source stands for. If there is only one, its name does not matter."""
    if len(kernels) == 1:
        return kernels
    with tempfile.TemporaryDirectory() as folder:
        entries = compile_kernel(
            source.path,
            Path(folder, "kernel.o"),
            defines=source.defines,
            include_dirs=source.include_dirs,
            trusted=False,
        )
    if matching := [kernel for kernel in kernels if entries_for(kernel, entries)]:
        return matching
    raise MsdumpError(f"no dumped kernel is named like an entry of {source.path} ({', '.join(entries)}): name a LAUNCH")


def entries_for(kernel: str, entries: Sequence[str]) -> Sequence[str]:
    wanted = {_spelling(kernel), _spelling(operator_of(kernel) or kernel)}
    return [kernel] if kernel in entries else [entry for entry in entries if _spelling(entry) in wanted]


def _spelling(name: str) -> str:
    """The operator `AddCustom` has the entry `add_custom`."""
    return name.replace("_", "").lower()
