"""A kernel's parameters, from the DWARF in its binary."""

import itertools
import struct
from collections.abc import Callable, Iterator, Sequence

import msgspec
from elftools.dwarf.die import DIE
from elftools.dwarf.dwarfinfo import DWARFInfo
from elftools.elf.elffile import ELFFile
from msgspec.structs import replace

from msdump._arguments.bindings import Contents, bindings_of, contents_of
from msdump._arguments.block import MIN_ALIGNMENT, WORD, align
from msdump._arguments.debug_scopes import Program, declared, parameters_of, type_of
from msdump._arguments.parameters import DECLARATION, TypedParameter, is_workspace_name
from msdump._arguments.signature import MAX_ARGUMENTS
from msdump._kernel.elf import contents, open_elf
from msdump._kernel.flows import Flows
from msdump._kernel.names import without_mix_suffix
from msdump._kernel.parameters import FLOWS_PREFIX, FUNCTION_PREFIX
from msdump._tiling.dwarf import ADDRESSES, dtype_of, element_of, is_struct, name_of, number_in, stored_children
from msdump._tiling.layout import MAX_DEPTH

# The program waits while this is read, and a MiB can take seconds.
MAX_DEBUG_BYTES = 8 << 20
_MAX_EXPANDED_BYTES = 256 << 20
# Entries that may be looked at, besides two for each byte. A damaged file's entries can lead in a circle.
_SPARE_STEPS = 500_000


def parameters_in_debug_info(image: bytes, entry: str, stated: Sequence[TypedParameter]) -> Sequence[TypedParameter]:
    """`stated` are those of msdump's own sections. They get the types that they lack."""
    with open_elf(image) as elf:
        info = elf.get_section_by_name(".debug_info")
        if info is None or (info.data_size > MAX_DEBUG_BYTES and not stated):
            return stated
        # A compressed section, or one that takes no room in the file, can claim any size.
        if (
            sum(each.data_size for each in elf.iter_sections() if _is_debug(each.name))
            > len(image) + _MAX_EXPANDED_BYTES
        ):
            return stated
        # A linked file may keep its relocations, which have been applied.
        dwarf = elf.get_dwarf_info(relocate_dwarf_sections=elf["e_type"] == "ET_REL", follow_links=False)
        _limit_steps(dwarf, _SPARE_STEPS + 2 * info.data_size)
        if stated:
            return _completed(stated, list(_sides(image, elf, dwarf, entry)))
        functions = (each for unit in dwarf.iter_CUs() for each in Program(unit).functions)
        return next((_laid_out(each) for each in functions if _is_entry(each, entry)), ())


def _is_debug(section: str) -> bool:
    return "debug" in section or section == ".eh_frame"


def _limit_steps(dwarf: DWARFInfo, most: int) -> None:
    """pyelftools has no limit of its own. It gets every entry through this one method."""
    steps = itertools.count()

    def limited(read: Callable[[int], DIE]) -> Callable[[int], DIE]:
        def step(offset: int) -> DIE:
            if next(steps) > most:
                raise ValueError("the debugging information takes too many steps to read")
            return read(offset)

        return step

    for unit in dwarf.iter_CUs():
        vars(unit)["_get_cached_DIE"] = limited(unit._get_cached_DIE)  # noqa: SLF001


def _is_entry(function: DIE, entry: str) -> bool:
    if not {"DW_AT_low_pc", "DW_AT_ranges"} & function.attributes.keys():
        return False
    symbol = declared(function, "DW_AT_linkage_name") or declared(function, "DW_AT_name")
    return isinstance(symbol, bytes) and without_mix_suffix(symbol.decode(errors="replace")) == entry


def _laid_out(function: DIE) -> list[TypedParameter]:
    """Lays out the parameters as the device compiler does. Returns nothing if the size of one of them is unknown."""
    parameters: list[TypedParameter] = []
    end = 0
    for die in parameters_of(function):
        kind = type_of(die)
        is_pointer = kind.tag in ADDRESSES
        size = WORD if is_pointer else number_in(kind, "DW_AT_byte_size")
        if not size or len(parameters) == MAX_ARGUMENTS:
            return []
        offset = align(end, max(_alignment(kind, 1), MIN_ALIGNMENT))
        found = (contents_of(type_of(kind), DECLARATION) if is_pointer else _value_contents(kind)) or Contents()
        parameters.append(TypedParameter(offset, size, name_of(die) or None, is_pointer, found.dtype, found.layout))
        end = offset + size
    return parameters


def _value_contents(kind: DIE) -> Contents | None:
    return Contents(dtype) if (dtype := dtype_of(kind)) else contents_of(kind, DECLARATION)


def _alignment(kind: DIE, depth: int) -> int:
    if stated := number_in(kind, "DW_AT_alignment"):
        return stated
    size = WORD if kind.tag in ADDRESSES else number_in(kind, "DW_AT_byte_size")
    if not is_struct(kind) or depth > MAX_DEPTH:
        return max(size, 1)
    widest = 1
    for member in stored_children(kind):
        own = number_in(member, "DW_AT_alignment") or _alignment(element_of(member)[0], depth + 1)
        widest = max(widest, own)
        # DWARF does not record `#pragma pack`, but a member or a size that is not aligned shows it.
        if (offset := number_in(member, "DW_AT_data_member_location")) % own:
            size |= offset
    return min(widest, size & -size or 1)


def _sides(image: bytes, elf: ELFFile, dwarf: DWARFInfo, entry: str) -> Iterator[tuple[Program, DIE, Flows]]:
    """The entry's function for each type of core."""
    sections = [elf.get_section_by_name(prefix + entry) for prefix in (FUNCTION_PREFIX, FLOWS_PREFIX)]
    addresses, texts = (contents(image, each) if each else b"" for each in sections)
    ranges = dwarf.get_aranges()
    for (address,), text in zip(struct.iter_unpack("<Q", addresses), filter(None, texts.split(b"\0")), strict=True):
        offset = ranges.cu_offset_at_addr(address) if ranges else None
        programs = map(Program, dwarf.iter_CUs() if offset is None else [dwarf.get_CU_at(offset)])
        for program in programs:
            if function := next((f for f in program.functions if number_in(f, "DW_AT_low_pc") == address), None):
                yield program, function, msgspec.json.decode(text, type=Flows)
                break
        else:
            raise ValueError(f"no function starts at {address:#x}")


def _completed(stated: Sequence[TypedParameter], sides: list[tuple[Program, DIE, Flows]]) -> list[TypedParameter]:
    if not sides:
        return list(stated)
    parameters = []
    for parameter, die in zip(stated, parameters_of(sides[0][1]), strict=True):
        kind = type_of(type_of(die)) if parameter.is_pointer else type_of(die)
        found = Contents(parameter.dtype) if parameter.dtype else contents_of(kind, DECLARATION)
        if parameter.is_pointer and parameter.name:
            found = _agreed(found, bindings_of(sides, parameter.name), parameter.name)
        parameters.append(replace(parameter, **(found or Contents())._asdict()))
    return parameters


def _agreed(stated: Contents | None, bindings: set[Contents | None], name: str) -> Contents | None:
    """A wrong type would let a replay call a wrong result close, so any disagreement leaves it unknown."""
    if stated:
        is_recast = stated.dtype and any(each and each.dtype != stated.dtype for each in bindings)
        return None if is_recast else stated
    # A workspace holds whatever the kernel puts there, in any number of types.
    return bindings.pop() if len(bindings) == 1 and not is_workspace_name(name) else None
