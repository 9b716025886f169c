"""A rebuilt binary in place of the captured one."""

from pathlib import Path

from msdump._errors import CannotReplay, MsdumpError
from msdump._kernel.elf import is_device_code, read_kernel_file
from msdump._replay.engines import Engine
from msdump._replay.plan import Kernel
from msdump._store.launch import Launch

_MAX_ENTRIES_LISTED = 10


def kernel_from_binary(launch: Launch, engine: Engine, path: Path, entry: str | None) -> tuple[Kernel, bool]:
    """Also says whether the kernel takes only the parameters that its source declares, with no FFTS slot."""
    try:
        image = path.read_bytes()
        entries = read_kernel_file(image).entries
    except OSError as error:
        raise MsdumpError(f"cannot read {path}: {error.strerror}") from error
    except MsdumpError as error:
        raise MsdumpError(f"{path} is {error}. For a source file, use --source") from error
    if is_device_code(image) and engine.name == "sim":
        raise MsdumpError(f"{path} is device code, which only an NPU can run: use --engine acl")
    if not entries:
        raise MsdumpError(f"{path} has no kernel entries: build one with `msdump sim cc -o KERNEL.o`")
    same_key = [name for name, each in entries.items() if each.tiling_key == launch.tiling_key]
    wanted = entry or launch.kernel
    candidates = [wanted] if wanted in entries else [] if entry else same_key or list(entries)
    if len(candidates) != 1:
        listed = ", ".join(list(entries)[:_MAX_ENTRIES_LISTED])
        raise CannotReplay(f"{path} has no entry named {wanted}: choose one with --entry. It has: {listed}")
    is_plain = not is_device_code(image) and not entries[candidates[0]].synchronises_cores
    return Kernel(str(path.absolute()), "file", [], candidates[0]), is_plain
