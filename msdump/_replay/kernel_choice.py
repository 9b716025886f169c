"""The code that a replay runs: the captured binary, or one built from source."""

from pathlib import Path

from msdump._errors import MsdumpError
from msdump._kernel.elf import is_device_code
from msdump._kernel.names import operator_of
from msdump._replay.engines import Engine
from msdump._replay.plan import Kernel
from msdump._sim.compiler import compile_kernel
from msdump._sim.trust import is_trusted
from msdump._store.launch import Launch

_ALTERNATIVES = "give the kernel's source with --source, or a NumPy function with --model"


def captured_kernel(launch: Launch, engine: Engine, folder: Path, trust: bool) -> Kernel:
    binary = launch._record.dump and launch._record.dump.binary
    if not binary:
        raise MsdumpError(f"launch {launch.id} was captured without its binary: {_ALTERNATIVES}")
    image = launch._blobs.read_all(binary.image)
    if is_device_code(image):
        if engine.name == "sim":
            raise MsdumpError(
                f"{launch.kernel} is device code, which only an NPU can run: {_ALTERNATIVES}, or use --engine acl"
            )
    elif not (trust or is_trusted(image)):
        raise MsdumpError(
            f"{launch.kernel} is native code that you did not build with `msdump sim cc`, and it would run with "
            f"your rights: pass --trust if you trust the capture's author, or {_ALTERNATIVES}"
        )
    path = folder / "kernel.o"
    path.write_bytes(image)
    if binary.sidecar:
        path.with_suffix(".json").write_bytes(launch._blobs.read_all(binary.sidecar))
    return Kernel(str(path), binary.loader, binary.options, launch.kernel)


def kernel_from_source(launch: Launch, engine: Engine, folder: Path, source: Path) -> Kernel:
    if engine.name != "sim":
        raise MsdumpError("--source builds the kernel for the CPU, so it needs --engine sim")
    path = folder / "kernel.o"
    entries = compile_kernel(source, path, trusted=False)
    wanted = {_spelling(launch.kernel), _spelling(operator_of(launch.kernel) or launch.kernel)}
    matching = [launch.kernel] if launch.kernel in entries else [e for e in entries if _spelling(e) in wanted]
    if len(matching or entries) != 1:
        raise MsdumpError(f"{source} has no entry named {launch.kernel}, and several others: {', '.join(entries)}")
    return Kernel(str(path), "file", [], (matching or entries)[0])


def _spelling(name: str) -> str:
    """The operator `AddCustom` has the entry `add_custom`."""
    return name.replace("_", "").lower()
