"""Finds functions, variables and types in DWARF by the names that the source uses."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from elftools.dwarf.compileunit import CompileUnit
from elftools.dwarf.die import DIE

from msdump._tiling.dwarf import ADDRESSES, element_of, is_struct, name_of, resolved, stored_children
from msdump._tiling.layout import MAX_DEPTH

_LINKS = ("DW_AT_abstract_origin", "DW_AT_specification")
_PARAMETER = "DW_TAG_formal_parameter"


class Program:
    """One unit of compilation."""

    def __init__(self, unit: CompileUnit) -> None:
        self._globals = list(_globals(unit.get_top_DIE(), 0))
        self.functions = [
            die for die in self._globals if die.tag == "DW_TAG_subprogram" and "DW_AT_declaration" not in die.attributes
        ]

    def functions_named(self, name: str) -> list[DIE]:
        """Returns each overload, and each instance of a template."""
        return list(self._by_name[name].values())

    def types_named(self, name: str) -> list[DIE]:
        return [
            die for die in self._globals if (is_struct(die) or die.tag == "DW_TAG_typedef") and name_of(die) == name
        ]

    @cached_property
    def _by_name(self) -> dict[str, dict[int, DIE]]:
        named: dict[str, dict[int, DIE]] = defaultdict(dict)
        for function in map(origin_of, self.functions):
            if isinstance(name := declared(function, "DW_AT_name"), bytes):
                named[name.decode(errors="replace").partition("<")[0]][function.offset] = function
        return named


def _globals(scope: DIE, depth: int) -> Iterator[DIE]:
    for die in scope.iter_children():
        if die.tag != "DW_TAG_namespace":
            yield die
        # The standard library is most of the file.
        elif depth < MAX_DEPTH and name_of(die) not in ("std", "__gnu_cxx"):
            yield from _globals(die, depth + 1)


def origin_of(die: DIE) -> DIE:
    """The code of an inline function refers to one description, which has all its names and types."""
    return die.get_DIE_from_attribute(_LINKS[0]) if _LINKS[0] in die.attributes else die


def declared(function: DIE, attribute: str) -> object:
    """A definition leaves out what its declaration says."""
    for link in _LINKS:
        if attribute not in function.attributes and link in function.attributes:
            function = function.get_DIE_from_attribute(link)
    return function.attributes[attribute].value if attribute in function.attributes else None


def type_of(die: DIE) -> DIE:
    """Returns the type of a variable, or the type that a pointer points to. A pointer to void gives itself."""
    return resolved(die.get_DIE_from_attribute("DW_AT_type")) if "DW_AT_type" in die.attributes else die


def parameters_of(function: DIE) -> list[DIE]:
    """Returns the parameters, without `this`."""
    parameters: list[DIE] = []
    for die in origin_of(function).iter_children():
        if die.tag == "DW_TAG_GNU_formal_parameter_pack":
            parameters += die.iter_children()
        elif die.tag == _PARAMETER and "DW_AT_artificial" not in die.attributes:
            parameters.append(die)
    return parameters


def class_of(function: DIE) -> DIE | None:
    own = (die for die in function.iter_children() if die.tag == _PARAMETER and "DW_AT_artificial" in die.attributes)
    return next((type_of(type_of(die)) for die in own), None)


def with_bases(struct: DIE, depth: int = 0) -> Iterator[DIE]:
    yield struct
    for die in struct.iter_children() if depth < MAX_DEPTH else ():
        if die.tag == "DW_TAG_inheritance":
            yield from with_bases(type_of(die), depth + 1)


def object_type(variable: DIE) -> DIE:
    """What `variable.`, `variable->` or `variable[0].` is a member of."""
    kind = element_of(variable)[0]
    return type_of(kind) if kind.tag in ADDRESSES else kind


def variables_at(function: DIE, path: str) -> list[DIE]:
    """Several blocks may each have a variable of that name. Code that the compiler discarded has none."""
    first, *rest = path.split(".")
    found = [die for die in _locals(function, 0) if name_of(die) == first]
    if not found and (owner := class_of(function)):
        found = _members(owner, first)
    for name in rest:
        found = [member for variable in found for member in _members(object_type(variable), name)]
    return found


def template_arguments(scope: DIE) -> dict[str, DIE]:
    types = (die for die in scope.iter_children() if die.tag == "DW_TAG_template_type_param")
    return {name_of(die): type_of(die) for die in types}


def called_from(scope: DIE, depth: int = 0) -> Iterator[int]:
    """The offsets of the functions that this code calls or has inlined."""
    for die in scope.iter_children():
        if die.tag in ("DW_TAG_inlined_subroutine", "DW_TAG_call_site", "DW_TAG_GNU_call_site"):
            links = {"DW_AT_abstract_origin", "DW_AT_call_origin"} & die.attributes.keys()
            yield from (origin_of(die.get_DIE_from_attribute(link)).offset for link in links)
        if die.tag in ("DW_TAG_inlined_subroutine", "DW_TAG_lexical_block") and depth < MAX_DEPTH:
            yield from called_from(die, depth + 1)


def _locals(scope: DIE, depth: int) -> Iterator[DIE]:
    for die in scope.iter_children():
        if die.tag in (_PARAMETER, "DW_TAG_variable"):
            yield origin_of(die)
        elif die.tag == "DW_TAG_lexical_block" and depth < MAX_DEPTH:
            yield from _locals(die, depth + 1)


def _members(struct: DIE, name: str) -> list[DIE]:
    return [die for each in with_bases(struct) for die in stored_children(each) if name_of(die) == name][:1]
