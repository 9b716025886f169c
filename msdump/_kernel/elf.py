"""The entries of a kernel binary, and the metadata that shapes their argument blocks."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from msdump._errors import MsdumpError
from msdump._kernel.names import tiling_key_of, without_mix_suffix

DEVICE_MACHINE = 0x1029
CPU_ENTRY_PREFIX = "msdump_entry_"

_META = ".ascend.meta"
_CROSS_CORE_SYNC = 2
_FUNCTION_ENTRY = 14
_FILE_WANTS = 4
_WANTS_SYNC_ADDRESS = 2


@dataclass(frozen=True)
class Entry:
    name: str
    tiling_key: int | None
    # A mix kernel, or one that declares cross-core synchronisation.
    synchronises_cores: bool


@dataclass(frozen=True)
class KernelFile:
    entries: dict[str, Entry]
    # The runtime then writes the sync address into the image instead of passing it.
    takes_sync_address_as_global: bool


def is_device_code(image: bytes) -> bool:
    return image[:4] == b"\x7fELF" and int.from_bytes(image[18:20], "little") == DEVICE_MACHINE


def read_kernel_file(image: bytes) -> KernelFile:
    try:
        elf = ELFFile(io.BytesIO(image))
        meta = {s.name: list(_records(s.data())) for s in elf.iter_sections() if s.name.startswith(_META)}
        symbols = list(_entry_symbols(elf, is_device_code(image)))
    except (ELFError, OverflowError, ValueError, MemoryError) as error:
        raise MsdumpError(f"not a readable ELF file: {error}") from error

    entries: dict[str, Entry] = {}
    for symbol in symbols:
        name = without_mix_suffix(symbol)
        records = dict(meta.get(f"{_META}.{symbol}", []))
        numbered = records.get(_FUNCTION_ENTRY, b"")
        key = _number(numbered[4:12]) if numbered[:1] == b"\0" else tiling_key_of(name)
        synchronises = name != symbol or _number(records.get(_CROSS_CORE_SYNC, b"")) == 1
        entries.setdefault(name, Entry(name, key, synchronises))
    wanted = [_number(payload) for kind, payload in meta.get(_META, []) if kind == _FILE_WANTS]
    return KernelFile(entries, _WANTS_SYNC_ADDRESS in wanted)


def _number(payload: bytes) -> int:
    return int.from_bytes(payload, "little")


def _records(section: bytes) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset + 4 <= len(section):
        kind, size = struct.unpack_from("<HH", section, offset)
        yield kind, section[offset + 4 : offset + 4 + size]
        offset += 4 + size


def _entry_symbols(elf: ELFFile, device_code: bool) -> Iterator[str]:
    for table in elf.iter_sections("SHT_SYMTAB" if device_code else "SHT_DYNSYM"):
        assert isinstance(table, SymbolTableSection)
        for symbol in table.iter_symbols():
            if (
                symbol["st_info"]["type"] == "STT_FUNC"
                and symbol["st_info"]["bind"] == "STB_GLOBAL"
                and symbol["st_other"]["visibility"] != "STV_HIDDEN"
                and symbol["st_shndx"] != "SHN_UNDEF"
                and (device_code or symbol.name.startswith(CPU_ENTRY_PREFIX))
            ):
                yield symbol.name.removeprefix(CPU_ENTRY_PREFIX)
