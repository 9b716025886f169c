"""Device code inside a host library or program."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from msdump._errors import MsdumpError
from msdump._kernel.elf import ELF_MAGIC, contents, is_device_code, open_elf

MAX_IMAGES = 10_000
# Images do not overlap in a sound file, so together they are no larger than it.
_MAX_OVERLAP = 2

_HEADER = struct.Struct("<40xQ10xHH2x")
_SECTION = struct.Struct("<4xI16xQQ24x")
_NO_BITS = 8
_PACKED_IMAGE = struct.Struct("<III")
_PACKED_CORE_TYPES = {0: "mix", 1: "vector", 2: "cube"}


@dataclass(frozen=True)
class Embedded:
    # The section or symbol that holds it, or None if nothing labels it.
    label: str | None
    offset: int
    size: int
    sidecar: slice | None = None
    core_type: str | None = None


def embedded_kernels(host: bytes) -> list[Embedded]:
    found: dict[int, Embedded] = {}
    with open_elf(host) as elf:
        for source in (_in_sections(host, elf), _at_symbols(elf), _unlabelled(host)):
            for image in source:
                if is_device_code(host[image.offset : image.offset + min(image.size, _HEADER.size)]):
                    found.setdefault(image.offset, image)
                if len(found) > MAX_IMAGES:
                    raise MsdumpError(f"it holds more than the limit of {MAX_IMAGES} kernel images")
    if sum(image.size for image in found.values()) > _MAX_OVERLAP * len(host):
        raise MsdumpError("it is damaged: its kernel images overlap")
    return [found[offset] for offset in sorted(found)]


def _in_sections(host: bytes, elf: ELFFile) -> Iterator[Embedded]:
    for section in elf.iter_sections():
        if section.name == ".aicore_binary":
            yield Embedded(section.name, section["sh_offset"], len(contents(host, section)))
        elif section.name.startswith(".ascend.kernel."):
            packed = contents(host, section)
            # A version, then the number of images.
            position = 8
            for _ in range(int.from_bytes(packed[4:8], "little")):
                if position + _PACKED_IMAGE.size > len(packed):
                    raise MsdumpError(f"it is damaged: {section.name} holds fewer images than it says")
                kind, stored, size = _PACKED_IMAGE.unpack_from(packed, position)
                position += _PACKED_IMAGE.size
                yield Embedded(section.name, section["sh_offset"] + position, size, None, _PACKED_CORE_TYPES.get(kind))
                position += stored


def _at_symbols(elf: ELFFile) -> Iterator[Embedded]:
    """The linker marks a file that it includes with `_binary_<path>_start` and `_end`."""
    offsets = {}
    for table in elf.iter_sections():
        # Reading every symbol of a large library takes seconds.
        if isinstance(table, SymbolTableSection) and b"_o_start\0" in table.stringtable.data():
            for symbol in table.iter_symbols():
                if symbol.name.startswith("_binary_") and isinstance(symbol["st_shndx"], int):
                    section = elf.get_section(symbol["st_shndx"])
                    offsets[symbol.name] = symbol["st_value"] - section["sh_addr"] + section["sh_offset"]

    def span(stem: str) -> slice | None:
        start, end = offsets.get(f"{stem}_start", -1), offsets.get(f"{stem}_end", -1)
        return slice(start, end) if 0 <= start < end else None

    for stem in sorted((name.removesuffix("_o_start") for name in offsets if name.endswith("_o_start")), key=len):
        if image := span(f"{stem}_o"):
            yield Embedded(f"{stem}_o", image.start, image.stop - image.start, span(f"{stem}_json"))


def _unlabelled(host: bytes) -> Iterator[Embedded]:
    offset = 0
    while (offset := host.find(ELF_MAGIC, offset + 1)) > 0:
        if is_device_code(host[offset : offset + _HEADER.size]) and (size := _size_of_image(host, offset)):
            yield Embedded(None, offset, size)
            offset += size - 1


def _size_of_image(host: bytes, start: int) -> int | None:
    """Computes the size, which an ELF file does not state. Returns None if the bytes are not really an ELF file."""
    if start + _HEADER.size > len(host):
        return None
    table, entry_size, count = _HEADER.unpack_from(host, start)
    size: int = table + count * entry_size
    if not count or entry_size != _SECTION.size or start + size > len(host):
        return None
    for kind, offset, length in _SECTION.iter_unpack(host[start + table : start + size]):
        size = max(size, offset + length if kind != _NO_BITS else 0)
    return size if start + size <= len(host) else None
