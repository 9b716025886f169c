"""Finds the `__global__` functions of a preprocessed source."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from msdump._build.diagnostics import ONLY_FOR_950
from msdump._build.unit import ENTRY_MARK, Edit, Unit
from msdump._errors import MsdumpError
from msdump._kernel.names import operator_of, tiling_key_of, without_mix_suffix
from msdump._kernel.names import spelling as spelling

RENAMED_PREFIX = "msdump_kernel_"

ATTRIBUTES = frozenset(("__attribute__", "alignas", "__launch_bounds__"))
# What entry.h makes of __kfc_workspace__.
_SYSTEM_WORKSPACE = "__attribute__((msdump_system_workspace))"
_QUALIFIERS = {"const", "volatile", "struct", "enum", "__restrict", "__restrict__"}
_TYPE_WORDS = {"bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "auto", "void"}
# Ascend C has templates by these names at global scope.
_GLOBAL_TEMPLATES = {"min", "max"}
_TESTS_FOR_950 = re.compile(r"#\s*(el)?if.*(__NPU_ARCH__\s*==\s*(3510|3101)|__CCE_AICORE__\s*==\s*310|__DAV_C310__)")
_NO_STATEMENTS = re.compile(r"\{(\[\[[^;]*\]\]|[ ;])*\}")


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str | None
    # The token before which a name would go.
    end: int
    is_system_workspace: bool = False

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
    # Which of the entries of this name it is, if there are several.
    overload: int | None = None

    @property
    def is_overloaded(self) -> bool:
        return self.overload is not None

    @property
    def compiled_name(self) -> str:
        """A kernel called `hypot` would clash with the C library's, or be called in its place."""
        return RENAMED_PREFIX * (is_in_c_library(self.name) or self.name in _GLOBAL_TEMPLATES) + self.name

    @property
    def qualified_name(self) -> str:
        return "::".join(("", *self.namespaces, self.compiled_name))

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{each.type} {each.name or str()}'.strip() for each in self.parameters)})"


@functools.lru_cache(maxsize=4)
def declarations(unit: Unit) -> list[Entry]:
    found = list(_marked_functions(unit))
    definitions = [entry for entry in found if entry.body and not entry.specialisation]
    for position, entry in enumerate(found):
        namesakes = [each.name_at for each in definitions if each.name == entry.name]
        if len(namesakes) > 1 and entry.name_at in namesakes:
            found[position] = replace(entry, overload=namesakes.index(entry.name_at))
    return found


def find_entries(unit: Unit) -> list[Entry]:
    return [entry for entry in declarations(unit) if entry.body and not entry.specialisation]


def counterpart(entry: Entry, unit: Unit) -> Entry | None:
    """Finds the same entry in another preprocessed form of its source."""
    return next(
        (each for each in find_entries(unit) if (each.name, each.overload) == (entry.name, entry.overload)), None
    )


def require_entries(unit: Unit) -> list[Entry]:
    if entries := find_entries(unit):
        return entries
    if "__global__" in unit.original_text and _TESTS_FOR_950.search(unit.original_text):
        raise MsdumpError(f"{unit.source} has a kernel only for {ONLY_FOR_950}: give the source for the Atlas A2")
    raise unit.error or MsdumpError(
        f"{unit.source} defines no kernel entry: it needs a function such as "
        '`extern "C" __global__ __aicore__ void add(GM_ADDR x)`'
    )


def require_code(unit: Unit, entry: Entry) -> None:
    """An entry whose statements were all for another chip would run, and do nothing."""
    if _NO_STATEMENTS.fullmatch(unit.spell(entry.body[:40])) and _TESTS_FOR_950.search(unit.original_text):
        raise MsdumpError(
            f"{unit.place(entry.name_at)}: {entry.name} has code only for {ONLY_FOR_950}: "
            "give the source for the Atlas A2"
        )


def entries_for(kernel: str, entries: Sequence[Entry], operator: str | None = None) -> list[Entry]:
    """Returns the entries that an unmangled kernel name can refer to."""
    kernel = without_mix_suffix(kernel)
    without_key = kernel.rpartition("_")[0] if tiling_key_of(kernel) is not None else kernel
    for name in (kernel, operator or kernel, operator_of(kernel) or without_key):
        exact = [entry for entry in entries if name in (entry.name, entry.compiled_name)]
        if found := exact or [entry for entry in entries if spelling(entry.name) == spelling(name)]:
            return found
    return []


def keyword_edits(unit: Unit) -> Iterator[Edit]:
    """What the compiler needs changed in the declarations of device functions."""
    for index in unit.find(ENTRY_MARK):
        yield Edit(index, index + 1, "__attribute__((noinline, noclone))")
    for index in unit.find("used") if unit.compiler.is_clang else ():
        # The linker would drop it with the unused code.
        if "__attribute__" in unit.tokens[index - 12 : index] and unit.at(index - 1) in ("(", ","):
            yield Edit(index, index + 1, "used, retain")
    for entry in declarations(unit):
        if entry.compiled_name != entry.name:
            yield Edit(entry.name_at, entry.name_at + 1, entry.compiled_name)
    for index in unit.find("aicore"):
        start = index - 3 if unit.tokens[index - 2 : index] == ["host", ","] else index - 1
        # A subscript is never followed by a name.
        if (
            unit.at(start) == "["
            and unit.at(index + 1) == "]"
            and (unit.at(index + 2).isidentifier() or unit.at(index + 2) == "~")
        ):
            yield Edit(start, index + 2)


def _marked_functions(unit: Unit) -> Iterator[Entry]:
    scopes: list[list[str]] = []
    statement = 0
    for index in sorted(at for token in ("{", "}", ";", ENTRY_MARK) for at in unit.find(token)):
        token = unit.tokens[index]
        if token == ENTRY_MARK:
            yield _read_entry(unit, statement, index, [name for scope in scopes for name in scope])
            continue
        if token == "{":
            opening = unit.tokens[statement:index]
            names = opening[opening.index("namespace") + 1 :] if "namespace" in opening else []
            scopes.append([name for name in names if name.isidentifier()])
        elif token == "}" and scopes:
            scopes.pop()
        statement = index + 1


def _read_entry(unit: Unit, statement: int, mark: int, namespaces: list[str]) -> Entry:
    opener = mark
    while unit.at(opener) != "(" or unit.at(opener - 1) in ATTRIBUTES:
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
        parameters=parameters_between(unit, range(opener + 1, closer)),
        template=template,
        specialisation=specialisation or ("<>" if template == () else ""),
        name_at=name_at,
        body=range(body, unit.closer(body) + 1 if unit.at(body) == "{" else body),
    )


def _template_parameters(unit: Unit, statement: int, mark: int) -> tuple[Parameter, ...] | None:
    for start in range(statement, mark):
        if unit.tokens[start : start + 2] == ["template", "<"]:
            end = max((at for at in range(start, mark) if unit.tokens[at] == ">"), default=mark)
            return parameters_between(unit, range(start + 2, end))
    return None


def parameters_between(unit: Unit, span: range) -> tuple[Parameter, ...]:
    parameters = []
    for part in unit.split(span, angles=True):
        end = next((at for at in part if unit.tokens[at] == "="), part.stop)
        words = [word for word in unit.tokens[part.start : end] if word not in _QUALIFIERS]
        last = unit.tokens[end - 1]
        named = len(words) > 1 and last.isidentifier() and last not in _TYPE_WORDS | _QUALIFIERS and words[-2] != "::"
        if words != ["void"]:
            before, mark, after = unit.spell(range(part.start, end - named)).partition(_SYSTEM_WORKSPACE)
            parameters.append(Parameter((before + after).strip(), last if named else None, end, bool(mark)))
    return tuple(parameters)


@functools.cache
def is_in_c_library(name: str) -> bool:
    import ctypes

    try:
        # The search goes on into the C library.
        ctypes.CDLL("libm.so.6")[name]
    except (AttributeError, OSError):
        return False
    return True
