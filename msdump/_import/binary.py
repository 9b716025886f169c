"""The binary of an imported launch, and the entry in it."""

import hashlib
import struct
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msdump import _reasons as reasons
from msdump._errors import MsdumpError
from msdump._format import Reason
from msdump._import.files import Files
from msdump._import.foreign import Answers, ForeignLaunch, Unusable
from msdump._kernel.catalog import Catalog
from msdump._kernel.elf import Entry, KernelFile, contents, open_elf, read_kernel_file
from msdump._kernel.metadata import MAX_METADATA_BYTES, parse_metadata, read_limited
from msdump._kernel.names import binary_names_of, without_mix_suffix
from msdump._kernel.parameters import LAYOUT_PREFIX
from msdump._kernel.slots import Slot

MAX_BINARY_BYTES = 1 << 30

_HOST_SUFFIX = "_host.o"
_FLAGS = "--binary FILE (or --no-binary, to replay with --source or --model)"
_MAX_LISTED = 6


class NoBinary(Unusable):
    """The binary was not found. The message names the flags that the user should give."""


@dataclass(frozen=True)
class Binary:
    name: str
    image: bytes
    sidecar: bytes
    entry: Entry
    # What metadata says about each 8 bytes of the block.
    slots: tuple[Slot, ...]
    # The bytes of arguments that the entry reads, if the binary says.
    argument_bytes: int | None
    gets_sync_address: bool


def read_binary(launch: ForeignLaunch, answers: Answers, files: Files) -> Binary:
    path = answers.binary or _find(launch, files)
    try:
        image = read_limited(path, MAX_BINARY_BYTES)
        file = read_kernel_file(image)
    except MsdumpError as error:
        raise Unusable(f"cannot use {path} as the binary ({error}): give {_FLAGS}") from error
    entry = _choose_entry(launch, answers, path, file)
    sidecar = _read_sidecar(path, files, launch.notes)
    described = Catalog([]).describe(file, entry.name, hashlib.sha256(image).hexdigest(), sidecar, None)
    synchronises = entry.synchronises_cores or bool(described.sidecar and described.sidecar.intercore_sync == 1)
    is_passed = not file.takes_sync_address_as_global and file.chip in (None, "ascend910b")
    size = entry.argument_bytes or _declared_bytes(image, entry)
    return Binary(path.name, image, sidecar, entry, described.slots or (), size, synchronises and is_passed)


def _find(launch: ForeignLaunch, files: Files) -> Path:
    if launch.binary is not None:
        return files.find(launch.binary, f", or give {_FLAGS}")
    # CANN puts the binaries of all of a device's faults into one folder, and no dump names its own.
    names = sorted(path.name for path in files.folder.glob(f"*{_HOST_SUFFIX}")) if launch.faulted else []
    if launch.kernel:
        wanted = binary_names_of(without_mix_suffix(launch.kernel))
        names = [name for name in names if name.removesuffix(_HOST_SUFFIX) in wanted] or names
    if len(names) != 1:
        raise NoBinary(f"--binary FILE (the dump's folder has {_listed(names)})" if names else _FLAGS)
    launch.notes.append(reasons.BINARY_BESIDE.given(names[0]))
    return files.find(names[0])


def _choose_entry(launch: ForeignLaunch, answers: Answers, path: Path, file: KernelFile) -> Entry:
    """Follows kernel-launcher: a tiling key has priority over a name, and a binary's only kernel matches any key."""
    entries = file.entries
    if not entries:
        raise Unusable(f"{path} has no kernel entries: give {_FLAGS}")
    name = without_mix_suffix(launch.kernel or path.name.removesuffix(_HOST_SUFFIX))
    named = [entries[name]] if name in entries else []
    if answers.kernel and named:
        if answers.tiling_key is not None and named[0].tiling_key not in (None, answers.tiling_key):
            raise Unusable(f"{name} has the tiling key {named[0].tiling_key}: leave out --kernel or --tiling-key")
        return named[0]
    only = list(entries.values()) if len(entries) == 1 and not answers.kernel else []
    if launch.tiling_key is not None:
        keyed = [entry for entry in entries.values() if entry.tiling_key == launch.tiling_key]
        found = [entry for entry in keyed if entry in named or name in binary_names_of(entry.name)] or keyed or only
        wanted = f"with the tiling key {launch.tiling_key}"
    else:
        found = named or ([] if launch.kernel else only)
        wanted = f"named {name[:200]!r}" if launch.kernel else "that the dump names"
    if len(found) != 1:
        raise Unusable(
            f"{path} does not have exactly one entry {wanted}: choose among {_listed(list(entries))} with --kernel "
            "NAME or --tiling-key N, or give another --binary"
        )
    return found[0]


def _read_sidecar(binary: Path, files: Files, notes: list[Reason]) -> bytes:
    name = binary.name.removesuffix(_HOST_SUFFIX) if binary.name.endswith(_HOST_SUFFIX) else binary.stem
    for stem in dict.fromkeys((binary.stem, *binary_names_of(name))):
        if path := Files(binary, ()).allowed(binary.with_name(f"{stem}.json")):
            with suppress(MsdumpError):
                if parse_metadata(data := read_limited(path, MAX_METADATA_BYTES)).sidecar:
                    files.found.setdefault(path, path.name)
                    return data
            notes.append(reasons.BAD_SIDECAR.given(path.name))
    return b""


def _declared_bytes(image: bytes, entry: Entry) -> int | None:
    """Returns the size of a CPU kernel's arguments, or None for another kind of binary."""
    with open_elf(image) as elf:
        section = elf.get_section_by_name(LAYOUT_PREFIX + entry.name)
        return None if section is None else int(struct.unpack_from("<II", contents(image, section))[1])


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MAX_LISTED]) + f" and {len(names) - _MAX_LISTED} more" * (len(names) > _MAX_LISTED)
