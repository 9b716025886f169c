"""Loads a rebuilt binary instead of the captured binary."""

from contextlib import suppress
from pathlib import Path

from msdump._acl.options import AI_CORE_MAGICS, MAGIC
from msdump._build.auto_sync import turned_off_by
from msdump._errors import CannotReplay, MsdumpError
from msdump._format import Option
from msdump._kernel.elf import KernelFile, is_device_code, read_kernel_file
from msdump._kernel.metadata import MAX_METADATA_BYTES, parse_metadata, read_limited
from msdump._replay.engines import Engine
from msdump._replay.plan import Kernel
from msdump._store.launch import StoredLaunch

_MAX_ENTRIES_LISTED = 10
_AI_CORE, _VECTOR, _CUBE = AI_CORE_MAGICS
_MAGIC_OF_CORES = {"unified": _AI_CORE, "mix": _AI_CORE, "vector": _VECTOR, "cube": _CUBE}
# The names that the runtime accepts in a sidecar.
_MAGIC_OF_NAME = {
    "RT_DEV_BINARY_MAGIC_ELF": _AI_CORE,
    "RT_DEV_BINARY_MAGIC_ELF_AICUBE": _CUBE,
    "RT_DEV_BINARY_MAGIC_ELF_AIVEC": _VECTOR,
    "FFTS_BINARY_MAGIC_ELF_MIX_AIC": _VECTOR,
    "FFTS_BINARY_MAGIC_ELF_MIX_AIV": _VECTOR,
}


def kernel_from_binary(launch: StoredLaunch, engine: Engine, path: Path, entry: str | None) -> tuple[Kernel, bool]:
    """Also says whether the kernel takes only the parameters that its source declares, with no FFTS slot."""
    try:
        image = path.read_bytes()
        file = read_kernel_file(image)
    except OSError as error:
        raise MsdumpError(f"cannot read {path}: {error.strerror}") from error
    except MsdumpError as error:
        raise MsdumpError(f"{path} is {error}. For a source file, use --source") from error
    if is_device_code(image) and engine.name == "sim":
        raise MsdumpError(f"{path} is device code, which only an NPU can run: use --engine acl")
    if not (entries := file.entries):
        raise MsdumpError(f"{path} has no kernel entries: build one with `msdump sim cc -o KERNEL.o`")
    same_key = [name for name, each in entries.items() if each.tiling_key == launch.tiling_key]
    wanted = entry or launch.kernel
    candidates = [wanted] if wanted in entries else [] if entry else same_key or list(entries)
    if len(candidates) != 1:
        listed = ", ".join(list(entries)[:_MAX_ENTRIES_LISTED])
        raise CannotReplay(f"{path} has no entry named {wanted}: choose one with --entry. It has: {listed}")
    [name] = candidates
    is_plain = not is_device_code(image) and not entries[name].synchronises_cores
    if engine.name != "sim" and not _names_its_core(path, file, name):
        if magic := _MAGIC_OF_CORES.get(file.cores or "") or _captured_magic(launch):
            # The runtime takes this option only with a load from memory.
            return Kernel(str(path.absolute()), "data", [Option(MAGIC, magic)], name), is_plain
        if is_device_code(image):
            raise CannotReplay(
                f"neither {path} nor the capture says which type of core runs {name}, and the runtime would choose "
                f"the cube core: put the kernel's .json file beside it as {path.with_suffix('.json').name}. For a "
                f'vector kernel, that file can hold just {{"magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC"}}'
            )
    return Kernel(str(path.absolute()), "file", [], name, auto_sync=not turned_off_by(image)), is_plain


def _names_its_core(path: Path, file: KernelFile, entry: str) -> bool:
    """Whether the runtime can tell from the file and its sidecar. The 310P has one kind of core."""
    if file.entries[entry].core_type or file.chip == "ascend310p":
        return True
    with suppress(MsdumpError):
        return _magic_in(read_limited(path.with_suffix(".json"), MAX_METADATA_BYTES)) is not None
    return False


def _magic_in(sidecar: bytes) -> int | None:
    with suppress(MsdumpError):
        if parsed := parse_metadata(sidecar).sidecar:
            return _MAGIC_OF_NAME.get(parsed.magic or "")
    return None


def _captured_magic(launch: StoredLaunch) -> int | None:
    """Looks in the same order as the runtime: the entry's own metadata, the .json file, and the load option."""
    binary = launch.record.dump and launch.record.dump.binary
    if not binary:
        return None
    with suppress(MsdumpError):
        entry = read_kernel_file(launch.blobs.read_all(binary.image)).entries.get(launch.kernel)
        if entry and entry.core_type:
            return _MAGIC_OF_CORES[entry.core_type]
    from_sidecar = _magic_in(launch.blobs.read_all(binary.sidecar)) if binary.sidecar else None
    return from_sidecar or next((option.value for option in binary.options if option.id == MAGIC), None)
