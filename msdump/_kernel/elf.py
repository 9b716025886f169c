"""The entries of a kernel binary, and the metadata that shapes their argument blocks."""

import io
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section, Symbol, SymbolTableSection

from msdump._errors import MsdumpError
from msdump._kernel.names import tiling_key_of, without_mix_suffix
from msdump._kernel.parameters import CORES_PREFIX, SECTION_PREFIX, Parameter, parameters_in

ELF_MAGIC = b"\x7fELF"
DEVICE_MACHINE = 0x1029
CPU_ENTRY_PREFIX = "msdump_entry_"

# How many times over a file's bytes may be read.
_MAX_READINGS = 16

_META = ".ascend.meta"
_ARGUMENT_SIZES = "__CCE_KernelArgSize"

# Records about one entry.
_CORE_TYPE = 1
_CROSS_CORE_SYNC = 2
_CORE_RATIO = 3
_DFX = 4
_FUNCTION_ENTRY = 14
# Records about the whole file.
_FILE_WANTS = 4
_WANTS_SYNC_ADDRESS = 2

_CORE_TYPES = {1: "unified", 2: "cube", 3: "vector", 4: "mix", 5: "mix", 6: "cube", 7: "vector"}
# By bits 16 to 23 of e_flags. Code for the 910_93 is marked as for the 910b.
_CHIPS = {0x8A: "ascend310p", 0x93: "ascend910b", 0x94: "ascend910b", 0x99: "ascend950", 0x9A: "ascend950"}
# Of those, the marks of a file that has no code for the cube core, and of one that has.
_CORES_OF_CODE = {0x93: "vector", 0x94: "cube", 0x99: "vector", 0x9A: "cube"}


@dataclass(frozen=True)
class Entry:
    name: str
    tiling_key: int | None
    # A mix kernel, or one that declares cross-core synchronisation.
    synchronises_cores: bool
    core_type: str | None = None
    # Cube cores to vector cores.
    core_ratio: tuple[int, int] | None = None
    argument_bytes: int | None = None
    # The argument records, which `dfx.read_slots` decodes.
    dfx: bytes = b""
    # Of a kernel that msdump built.
    parameters: tuple[Parameter, ...] = ()


@dataclass(frozen=True)
class KernelFile:
    entries: dict[str, Entry]
    # The runtime then writes the sync address into the image instead of passing it.
    takes_sync_address_as_global: bool
    # The family that device code was built for.
    chip: str | None = None
    has_line_information: bool = False
    # The core that its instructions need, where the ELF header tells.
    cores: str | None = None


def is_device_code(image: bytes) -> bool:
    return image[:4] == ELF_MAGIC and int.from_bytes(image[18:20], "little") == DEVICE_MACHINE


class _MeteredFile(io.BytesIO):
    """Limits how much is read, because tables that point to the same bytes would take quadratic time and memory."""

    def __init__(self, image: bytes) -> None:
        super().__init__(image)
        self._left = _MAX_READINGS * len(image) + (1 << 16)

    def read(self, size: int | None = -1, /) -> bytes:
        data = io.BytesIO.read(self, size)
        self._left -= len(data)
        if self._left < 0:
            raise MsdumpError("not a readable ELF file: its tables overlap")
        return data


@contextmanager
def open_elf(image: bytes) -> Iterator[ELFFile]:
    try:
        yield ELFFile(_MeteredFile(image))
    except MsdumpError:
        raise
    # On a damaged file pyelftools raises errors of almost every built-in type, besides its own.
    except Exception as error:
        raise MsdumpError(f"not a readable ELF file: {str(error) or type(error).__name__}") from error


def contents(image: bytes, section: Section) -> bytes:
    """Unlike `Section.data`, never allocates more than the file holds."""
    start, size = section["sh_offset"], section["sh_size"]
    if start + size > len(image):
        raise ValueError(f"the section {section.name} runs past the end")
    section.stream.seek(start)
    data: bytes = section.stream.read(size)
    return data


def read_kernel_file(image: bytes) -> KernelFile:
    device_code = is_device_code(image)
    with open_elf(image) as elf:
        sections = list(elf.iter_sections())
        meta = {s.name: list(_records(contents(image, s))) for s in sections if s.name.startswith(_META)}
        ours = {s.name: contents(image, s) for s in sections if s.name.startswith(SECTION_PREFIX)}
        symbols = [
            symbol
            for table in sections
            if isinstance(table, SymbolTableSection)
            and table["sh_type"] == ("SHT_SYMTAB" if device_code else "SHT_DYNSYM")
            for symbol in table.iter_symbols()
        ]
        sizes = _argument_sizes(image, sections, symbols)
        target = elf["e_flags"] >> 16 & 0xFF if device_code else 0

    entries: dict[str, Entry] = {}
    for symbol in symbols:
        if _is_entry(symbol, device_code):
            name = symbol.name.removeprefix(CPU_ENTRY_PREFIX)
            entry = _entry(name, dict(meta.get(f"{_META}.{name}", [])), sizes.get(name))
            entry = _as_built(entry, name, ours) if ours else entry
            # Of a mix kernel's two halves, only one may have the argument records.
            if entry.name not in entries or (entry.dfx and not entries[entry.name].dfx):
                entries[entry.name] = entry
    wanted = [_number(payload) for kind, payload in meta.get(_META, []) if kind == _FILE_WANTS]
    chip, cores = _CHIPS.get(target), _CORES_OF_CODE.get(target)
    return KernelFile(entries, _WANTS_SYNC_ADDRESS in wanted, chip, _has_line_table(sections), cores)


def has_line_information(image: bytes) -> bool:
    """Reads no symbols, of which a binary can have thousands."""
    with open_elf(image) as elf:
        return _has_line_table(elf.iter_sections())


def _has_line_table(sections: Iterable[Section]) -> bool:
    return any(section.name in (".debug_line", ".zdebug_line") and section["sh_size"] for section in sections)


def _entry(symbol: str, records: dict[int, bytes], argument_bytes: int | None) -> Entry:
    name = without_mix_suffix(symbol)
    numbered = records.get(_FUNCTION_ENTRY, b"")
    ratio = records.get(_CORE_RATIO, b"")
    return Entry(
        name,
        tiling_key=_number(numbered[4:12]) if numbered[:1] == b"\0" else tiling_key_of(name),
        synchronises_cores=name != symbol or _number(records.get(_CROSS_CORE_SYNC, b"")) == 1,
        core_type=_CORE_TYPES.get(_number(records.get(_CORE_TYPE, b"")), "mix" if name != symbol else None),
        core_ratio=(_number(ratio[:2]), _number(ratio[2:4])) if any(ratio[:4]) else None,
        argument_bytes=argument_bytes,
        dfx=records.get(_DFX, b""),
    )


def _as_built(entry: Entry, symbol: str, sections: Mapping[str, bytes]) -> Entry:
    """Adds to the entry what msdump's own sections say."""
    entry = replace(entry, parameters=parameters_in(sections, symbol))
    sides = sections.get(CORES_PREFIX + symbol, b"")
    if b"c" not in sides:
        return entry
    ratio = next(((1, count) for count in (1, 2) if b"%d" % count in sides), None)
    return replace(entry, core_type="mix" if ratio else "cube", core_ratio=ratio)


def _number(payload: bytes) -> int:
    return int.from_bytes(payload, "little")


def _records(section: bytes) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset + 4 <= len(section):
        kind, size = struct.unpack_from("<HH", section, offset)
        yield kind, section[offset + 4 : offset + 4 + size]
        offset += 4 + size


def _argument_sizes(image: bytes, sections: list[Section], symbols: list[Symbol]) -> dict[str, int]:
    """The symbol `<entry>__` marks the entry's word in a section of sizes."""
    index = next((index for index, section in enumerate(sections) if section.name == _ARGUMENT_SIZES), None)
    if index is None:
        return {}
    words = contents(image, sections[index])
    offsets = {s.name: s["st_value"] - sections[index]["sh_addr"] for s in symbols if s["st_shndx"] == index}
    return {
        name.removesuffix("__"): _number(words[offset : offset + 4])
        for name, offset in offsets.items()
        if 0 <= offset <= len(words) - 4
    }


def _is_entry(symbol: Symbol, device_code: bool) -> bool:
    return bool(
        symbol["st_info"]["type"] == "STT_FUNC"
        and symbol["st_info"]["bind"] == "STB_GLOBAL"
        and symbol["st_other"]["visibility"] != "STV_HIDDEN"
        and symbol["st_shndx"] != "SHN_UNDEF"
        and (device_code or symbol.name.startswith(CPU_ENTRY_PREFIX))
    )
