"""Finds the `__global__` functions of a preprocessed source."""

import ctypes
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msdump._build.unit import ENTRY_MARK, Edit, Unit
from msdump._errors import MsdumpError
from msdump._kernel.names import operator_of, tiling_key_of, without_mix_suffix
from msdump._kernel.names import spelling as spelling

RENAMED_PREFIX = "msdump_kernel_"

_ATTRIBUTES = {"__attribute__", "alignas", "__launch_bounds__"}
_QUALIFIERS = {"const", "volatile", "struct", "enum", "__restrict", "__restrict__"}
_TYPE_WORDS = {"bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "auto", "void"}
# Ascend C has templates by these names at global scope.
_GLOBAL_TEMPLATES = {"min", "max"}


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str | None
    # The token before which a name would go.
    end: int

    @property
    def is_pointer(self) -> bool:
        return "*" in self.type.rpartition(">")[2]

    @property
    def is_pack(self) -> bool:
        return self.type.endswith("...")


@dataclass(frozen=True)
class Entry:
    name: str
    namespaces: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    # None unless it is a template.
    template: tuple[Parameter, ...] | None
    # The arguments of an explicit specialisation, with their brackets.
    specialisation: str
    name_at: int
    # With its braces. Empty for a declaration.
    body: range

    @property
    def compiled_name(self) -> str:
        """A kernel called `hypot` would clash with the C library's, or be called in its place."""
        return RENAMED_PREFIX + self.name if _is_taken(self.name) else self.name

    @property
    def qualified_name(self) -> str:
        return "::".join(("", *self.namespaces, self.compiled_name))

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{each.type} {each.name or str()}'.strip() for each in self.parameters)})"


def declarations(unit: Unit) -> Iterator[Entry]:
    scopes: list[list[str]] = []
    opening: list[str] = []
    statement = 0
    for index, token in enumerate(unit.tokens):
        if token in ("{", "}", ";"):
            if token == "{":
                opening = unit.tokens[statement:index]
                names = opening[opening.index("namespace") + 1 :] if "namespace" in opening else []
                scopes.append([name for name in names if name.isidentifier()])
            elif token == "}" and scopes:
                scopes.pop()
            statement = index + 1
        elif token == ENTRY_MARK:
            yield _read_entry(unit, statement, index, [name for scope in scopes for name in scope])


def find_entries(unit: Unit) -> list[Entry]:
    entries = [entry for entry in declarations(unit) if entry.body and not entry.specialisation]
    names = [entry.name for entry in entries]
    for name in names:
        if names.count(name) > 1:
            raise MsdumpError(f"{unit.source} has more than one entry called {name}: give each its own name")
    return entries


def require_entries(unit: Unit) -> list[Entry]:
    if entries := find_entries(unit):
        return entries
    raise unit.error or MsdumpError(
        f"{unit.source} defines no kernel entry: it needs a function such as "
        '`extern "C" __global__ __aicore__ void add(GM_ADDR x)`'
    )


def entries_for(kernel: str, entries: Sequence[Entry], operator: str | None = None) -> list[Entry]:
    """Those that a name on the device stands for, if it is not mangled."""
    kernel = without_mix_suffix(kernel)
    without_key = kernel.rpartition("_")[0] if tiling_key_of(kernel) is not None else kernel
    for name in (kernel, operator or kernel, operator_of(kernel) or without_key):
        exact = [entry for entry in entries if name in (entry.name, entry.compiled_name)]
        if found := exact or [entry for entry in entries if spelling(entry.name) == spelling(name)]:
            return found
    return []


def keyword_edits(unit: Unit) -> Iterator[Edit]:
    """What g++ needs changed in the declarations of device functions."""
    for index in unit.find(ENTRY_MARK):
        yield Edit(index, index + 1, "__attribute__((noinline, noclone))")
    for entry in declarations(unit):
        if entry.compiled_name != entry.name:
            yield Edit(entry.name_at, entry.name_at + 1, entry.compiled_name)
    for index in unit.find("aicore"):
        start = index - 3 if unit.tokens[index - 2 : index] == ["host", ","] else index - 1
        # A subscript is never followed by a name.
        if unit.at(start) == "[" and unit.at(index + 1) == "]" and unit.at(index + 2).isidentifier():
            yield Edit(start, index + 2)


def _read_entry(unit: Unit, statement: int, mark: int, namespaces: list[str]) -> Entry:
    opener = mark
    while unit.at(opener) != "(" or unit.at(opener - 1) in _ATTRIBUTES:
        if unit.at(opener) in ("", "{", ";"):
            raise MsdumpError(f"{unit.place(mark)}: __global__ must be on a function")
        opener = (unit.closer(opener) if unit.at(opener) == "(" else opener) + 1
    name_at = (unit.angle_opener(opener - 1) if unit.at(opener - 1) == ">" else opener) - 1
    first = name_at
    while unit.at(first - 1) == "::" and unit.at(first - 2) != "void":
        first -= 2
    closer = unit.closer(opener)
    body = next((at for at in range(closer, len(unit.tokens)) if unit.tokens[at] in ("{", ";")), closer)
    template = _template_parameters(unit, statement, mark)
    specialisation = unit.spell(range(name_at + 1, opener))
    return Entry(
        name=unit.tokens[name_at],
        namespaces=(*namespaces, *unit.tokens[first:name_at:2]),
        parameters=_parameters(unit, range(opener + 1, closer)),
        template=template,
        specialisation=specialisation or ("<>" if template == () else ""),
        name_at=name_at,
        body=range(body, unit.closer(body) + 1 if unit.at(body) == "{" else body),
    )


def _template_parameters(unit: Unit, statement: int, mark: int) -> tuple[Parameter, ...] | None:
    for start in range(statement, mark):
        if unit.tokens[start : start + 2] == ["template", "<"]:
            end = max((at for at in range(start, mark) if unit.tokens[at] == ">"), default=mark)
            return _parameters(unit, range(start + 2, end))
    return None


def _parameters(unit: Unit, span: range) -> tuple[Parameter, ...]:
    parameters = []
    for part in unit.split(span, angles=True):
        end = next((at for at in part if unit.tokens[at] == "="), part.stop)
        words = [word for word in unit.tokens[part.start : end] if word not in _QUALIFIERS]
        last = unit.tokens[end - 1]
        named = len(words) > 1 and last.isidentifier() and last not in _TYPE_WORDS | _QUALIFIERS and words[-2] != "::"
        if words != ["void"]:
            parameters.append(Parameter(unit.spell(range(part.start, end - named)), last if named else None, end))
    return tuple(parameters)


@functools.cache
def _is_taken(name: str) -> bool:
    try:
        # The search goes on into the C library.
        ctypes.CDLL("libm.so.6")[name]
    except (AttributeError, OSError):
        return name in _GLOBAL_TEMPLATES
    return True
