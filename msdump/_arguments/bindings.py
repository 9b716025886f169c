"""The types as which a kernel uses the address in a pointer parameter."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from elftools.dwarf.die import DIE
from msgspec.structs import replace

from msdump._arguments import debug_scopes as scopes
from msdump._arguments.debug_scopes import Program, type_of
from msdump._arguments.parameters import BINDING, COPY_LOOP, DECLARATION
from msdump._errors import MsdumpError
from msdump._kernel.dtypes import ALIASES
from msdump._kernel.flows import ENTRY, Flows, Use, function_key
from msdump._tiling.dwarf import dtype_of, element_of, is_struct, layout_of, name_of, resolved
from msdump._tiling.layout import Layout, check

# Each launch's record holds the layout.
MAX_FIELDS = 2048
# The build puts these into a tiling struct that it generates.
_PADDING = "msdump_gap_"


class Contents(NamedTuple):
    dtype: str | None = None
    layout: Layout | None = None
    source: str = DECLARATION


_Evidence = Iterator[Contents | None]


def contents_of(kind: DIE, source: str) -> Contents | None:
    """Returns None for a byte type, which says nothing about the real elements."""
    if dtype := dtype_of(kind):
        return None if dtype == "uint8" or name_of(kind) == "char" else Contents(dtype, None, source)
    with suppress(MsdumpError):
        if is_struct(kind) and (layout := _without_padding(layout_of(kind, name_of(kind) or "struct"))).members:
            check(layout)
            return Contents(None, layout, source) if _count_fields(layout) <= MAX_FIELDS else None
    return None


def bindings_of(sides: Sequence[tuple[Program, DIE, Flows]], parameter: str) -> set[Contents | None]:
    """None stands for the uses whose type is not known."""
    return {each for side in sides for each in _Tracer(*side).uses(side[1], ENTRY, parameter, is_moved=False)}


def _without_padding(layout: Layout) -> Layout:
    kept = (each for each in layout.members if not each.name.startswith(_PADDING))
    members = (each if isinstance(each.type, str) else replace(each, type=_without_padding(each.type)) for each in kept)
    return replace(layout, members=tuple(members))


def _count_fields(layout: Layout) -> int:
    return sum(1 if isinstance(each.type, str) else 1 + _count_fields(each.type) for each in layout.members)


class _Tracer:
    def __init__(self, program: Program, entry: DIE, flows: Flows) -> None:
        self._program = program
        self._entry = entry
        self._flows = flows
        self._seen: set[tuple[int, str, bool]] = set()

    def uses(self, function: DIE, key: str, variable: str, *, is_moved: bool) -> _Evidence:
        if (place := (function.offset, variable, is_moved)) in self._seen:
            return
        self._seen.add(place)
        uses = self._flows.get(key, {}).get(variable, [Use("lost")])
        is_moved |= Use("moved") in uses
        for use in uses:
            use = use._replace(is_moved=use.is_moved or is_moved)
            for found in self._evidence(scopes.origin_of(function), key, use):
                # Such a struct does not start where the argument does.
                yield None if found and found.layout and use.is_moved else found

    def _evidence(self, function: DIE, key: str, use: Use) -> _Evidence:
        if use.kind == "lost":
            yield None
        elif use.kind == "cast":
            yield self._named_type(function, use.target)
        elif use.kind == "passed":
            yield from self._in_callees(function, use)
        for variable in scopes.variables_at(function, use.target) if use.kind != "cast" else ():
            if use.kind == "stored":
                yield from self._in_variable(function, key, variable, use)
            elif use.kind == "bound":
                yield _elements_of(scopes.object_type(variable))
            elif use.kind in ("loaded", "copied"):
                found = contents_of(scopes.object_type(variable), BINDING if use.kind == "loaded" else COPY_LOOP)
                yield found if found and found.layout else None

    def _in_variable(self, function: DIE, key: str, variable: DIE, use: Use) -> _Evidence:
        pointer = element_of(variable)[0]
        if pointer.tag != "DW_TAG_pointer_type":
            yield None
            return
        # Any other function may read a member.
        is_followed = variable.tag != "DW_TAG_member" and pointer is type_of(variable)
        later = self.uses(function, key, name_of(variable), is_moved=use.is_moved) if is_followed else iter([None])
        if found := contents_of(type_of(pointer), BINDING):
            yield found
            # A typed pointer may still be cast to another type.
            yield from filter(None, later) if found.dtype else ()
        else:
            yield from later

    def _in_callees(self, caller: DIE, use: Use) -> _Evidence:
        callees = [each for each in self._callees(caller, use) if len(scopes.parameters_of(each)) > use.position]
        if len(callees) > 1 and not use.target:
            callees = [each for each in callees if each.offset in self._called] or callees
        keys = [function_key(use.function, str(scopes.declared(each, "DW_AT_decl_line"))) for each in callees]
        # Only the compiler knows which of two overloads a call means.
        owners = [owner.offset if use.target and (owner := scopes.class_of(each)) else 0 for each in callees]
        if len(set(zip(owners, keys, strict=True))) > len(set(owners)):
            yield None
        for callee, key in zip(callees, keys, strict=True):
            yield from self._in_variable(callee, key, scopes.parameters_of(callee)[use.position], use)

    def _callees(self, caller: DIE, use: Use) -> list[DIE]:
        named = self._program.functions_named(use.function)
        owners = [scopes.object_type(each) for each in scopes.variables_at(caller, use.target or "this")]
        methods = []
        for owner in owners:
            # A class's own function hides those of its bases.
            own = ([each for each in named if scopes.class_of(each) is base] for base in scopes.with_bases(owner))
            methods += next(filter(None, own), [])
        return methods if methods or use.target else [each for each in named if scopes.class_of(each) is None]

    def _named_type(self, function: DIE, name: str) -> Contents | None:
        for scope in filter(None, (function, scopes.class_of(function))):
            if kind := scopes.template_arguments(scope).get(name):
                return contents_of(kind, BINDING)
        if dtype := ALIASES.get(name):
            return None if dtype == "uint8" else Contents(dtype, None, BINDING)
        # Another name may be an alias of the function's or the class's own.
        found = {contents_of(die, BINDING) for die in map(resolved, self._program.types_named(name)) if is_struct(die)}
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _called(self) -> set[int]:
        return set(scopes.called_from(self._entry))


def _elements_of(tensor: DIE) -> Contents | None:
    if not name_of(tensor).startswith("GlobalTensor<"):
        return None
    arguments = (kind for each in scopes.with_bases(tensor) for kind in scopes.template_arguments(each).values())
    found = next((contents_of(kind, BINDING) for kind in arguments), None)
    return found if found and found.dtype else None
