"""Finds a kernel's `__global__` functions in a build of it, so that no C++ has to be parsed."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

# Where ascendc/qualifiers.h puts them.
_ENTRY_SECTION = ".msdump.entries"


@dataclass(frozen=True)
class Entry:
    name: str
    qualified_name: str


def find_entries(library: Path) -> list[Entry]:
    """`library` is unoptimised and has DWARF: a symbol omits the namespace of an `extern "C"` function."""
    with library.open("rb") as stream:
        elf = ELFFile(stream)
        section = elf.get_section_by_name(_ENTRY_SECTION)
        if section is None:
            return []
        addresses = range(section["sh_addr"], section["sh_addr"] + section["sh_size"])
        by_address = {
            address: _describe(function)
            for unit in elf.get_dwarf_info().iter_CUs()
            for address, function in _defined_functions(unit.get_top_DIE())
            if address in addresses
        }
    # Some compilers put a template's instances in the section too, and those have no name to launch by.
    return [entry for _, entry in sorted(by_address.items()) if "<" not in entry.name]


def _defined_functions(scope: DIE) -> Iterator[tuple[int, DIE]]:
    for child in scope.iter_children():
        if child.tag == "DW_TAG_namespace":
            yield from _defined_functions(child)
        elif child.tag == "DW_TAG_subprogram" and "DW_AT_low_pc" in child.attributes:
            yield child.attributes["DW_AT_low_pc"].value, child


def _describe(function: DIE) -> Entry:
    for link in ("DW_AT_abstract_origin", "DW_AT_specification"):
        if link in function.attributes:
            function = function.get_DIE_from_attribute(link)
    names = list(_names_outward(function))
    return Entry(names[0], "::" + "::".join(reversed(names)))


def _names_outward(die: DIE | None) -> Iterator[str]:
    while die is not None and die.tag != "DW_TAG_compile_unit":
        # An anonymous namespace has no name, and needs none.
        if name := die.attributes.get("DW_AT_name"):
            yield name.value.decode()
        die = die.get_parent()
