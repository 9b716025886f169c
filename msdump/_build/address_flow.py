"""Follows the addresses in an entry's parameters through the source.

An address in a complex expression counts as lost. The build records only by name where each address goes, and the run
looks those names up in DWARF. So builds are no slower, and each template instance gets its own types.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from msdump._build.entries import Entry, parameters_between
from msdump._build.unit import Unit
from msdump._errors import MsdumpError
from msdump._kernel.flows import ENTRY, Flows, Use, function_key

_MAX_VARIABLES = 500
_MAX_COPY_LOOP_TOKENS = 150
_LOST = Use("lost")
_RECASTING = ("ReinterpretCast", "GetPhyAddr")
_END_OF_OPERAND = frozenset((*",);]}?:=!", ""))
_NOT_IN_TYPE_NAME = frozenset(("const", "volatile", "struct", "typename", "__restrict", "__restrict__", "*"))


@dataclass(frozen=True)
class _Function:
    key: str
    parameters: tuple[str, ...]
    body: range


@dataclass
class _Address:
    """An expression whose value is the address."""

    start: int
    end: int
    # The last word of the type that it was last cast to point at.
    pointee: str = ""
    is_moved: bool = False

    @property
    def as_cast(self) -> Use:
        return Use("cast", self.pointee, self.is_moved) if self.pointee else _LOST


@lru_cache(maxsize=4)
def flows_as_json(unit: Unit, entry: Entry) -> str:
    """Gives no flows if the source cannot be read, because the compiler will report that error better."""
    with suppress(MsdumpError):
        return json.dumps(_Follower(unit).flows_from(entry), separators=(",", ":"))
    return "{}"


class _Follower:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._waiting: list[tuple[_Function, str]] = []
        self._definitions: dict[str, list[_Function]] = {}

    def flows_from(self, entry: Entry) -> Flows:
        first = _Function(ENTRY, tuple(each.name or "" for each in entry.parameters), entry.body)
        self._waiting += [(first, name) for name in first.parameters]
        flows: Flows = {}
        followed = 0
        while self._waiting and followed < _MAX_VARIABLES:
            function, variable = self._waiting.pop(0)
            if variable and variable not in (known := flows.setdefault(function.key, {})):
                known[variable] = list(dict.fromkeys(self._uses(function, variable)))
                followed += 1
        return flows

    def _uses(self, function: _Function, variable: str) -> Iterator[Use]:
        unit = self._unit
        if self._is_copy_loop(function) and variable in function.parameters:
            yield Use("copied", function.parameters[1 - function.parameters.index(variable)])
            return
        # A local variable gets its value once.
        assignments_left = int(variable not in function.parameters)
        for at in unit.find(variable):
            if at not in function.body or unit.at(at - 1) in (".", "->", "::"):
                continue
            # After a cast, as in `*(float*)x = 0`, it is the memory that changes.
            is_cast = unit.at(at - 1) == ")" and self._pointee(self._opener(at - 1), at - 1)
            following = "" if is_cast else unit.at(at + 1) + unit.at(at + 2)
            if following in ("+=", "-=", "++", "--"):
                yield Use("moved") if following.endswith("=") else _LOST
            elif following.startswith("=") and following != "==":
                if unit.at(at + 2) == variable:
                    yield Use("moved")
                elif (assignments_left := assignments_left - 1) < 0:
                    yield _LOST
            elif use := self._use_of(self._widened(at), function):
                yield use
                if use.kind == "bound" and self._is_recast(use.target, function):
                    yield _LOST

    def _is_recast(self, tensor: str, function: _Function) -> bool:
        """Whether a GlobalTensor of this name gives its memory to another type. Any function may use a member."""
        unit, name = self._unit, tensor.rpartition(".")[2]
        is_local = any(at in function.body and unit.at(at - 1) == ">" for at in unit.find(tensor))
        for at in (at for call in _RECASTING for at in unit.find(call) if at in function.body or not is_local):
            dot = at - 1 - (unit.at(at - 1) == "template")
            if unit.at(dot) in (".", "->") and self._path_ending_at(dot - 1).rpartition(".")[2] == name:
                return True
        return False

    def _is_copy_loop(self, function: _Function) -> bool:
        """Hosts with no operator framework often fill their tiling struct word by word."""
        if len(function.parameters) != 2 or len(function.body) > _MAX_COPY_LOOP_TOKENS or function.key == ENTRY:
            return False
        words = set(map(self._unit.at, function.body))
        names_tiling = "tiling" in " ".join((function.key, *function.parameters)).lower()
        return names_tiling and "sizeof" in words and bool({"for", "while"} & words) and "." not in words

    def _widened(self, at: int) -> _Address:
        """Extends a name to include the casts, parentheses and offsets around it."""
        unit, address = self._unit, _Address(at, at + 1)
        while unit.at(address.end) not in ("[", "->"):
            before, after = unit.at(address.start - 1), unit.at(address.end)
            if before == ")" and self._pointee(opener := self._opener(address.start - 1), address.start - 1):
                address.start, address.pointee = opener, self._pointee(opener, address.start - 1)
            elif after in ("+", "-") and before != "*":
                address.is_moved = True
                while unit.at(address.end) not in _END_OF_OPERAND:
                    address.end = unit.closers.get(address.end, address.end) + 1
            elif (before, after) != ("(", ")"):
                break
            elif (outer := unit.at(address.start - 2)) == ">":
                opener = unit.angle_opener(address.start - 2)
                if not (unit.at(opener - 1).endswith("_cast") and (name := self._pointee(opener, address.start - 2))):
                    break
                address.start, address.end, address.pointee = opener - 1, address.end + 1, name
            elif outer.isidentifier() or outer == "]":
                break
            else:
                address.start, address.end = address.start - 1, address.end + 1
        return address

    def _pointee(self, opener: int, closer: int) -> str:
        """Empty unless the brackets hold a pointer type."""
        words = self._unit.tokens[opener + 1 : closer]
        named = [word for word in words if word not in _NOT_IN_TYPE_NAME]
        if "*" not in words or not named or not _NOT_IN_TYPE_NAME.issuperset(words[words.index("*") :]):
            return ""
        is_plain = words.count("*") == 1 and (len(named) == 1 or named[-2] == "::")
        return named[-1] if is_plain else "?"

    def _use_of(self, address: _Address, function: _Function) -> Use | None:
        """None for a use that only tests the address."""
        unit, start = self._unit, address.start
        before, after = unit.at(start - 1), unit.at(address.end)
        if after in ("[", "->") or before == "*":
            return address.as_cast
        is_compared = {unit.at(start - 2) + before, after + unit.at(address.end + 1)} & {"==", "!=", "&&", "||"}
        is_tested = before == "!" or after == "?" or (before == "(" and unit.at(start - 2) in ("if", "while"))
        if is_compared or is_tested or unit.tokens[start - 3 : start] == ["(", "void", ")"]:
            return None
        if before == "=" and after in (";", ",") and (target := self._path_ending_at(start - 2)):
            self._waiting += [(function, target)] * ("." not in target)
            return Use("stored", target, address.is_moved)
        if before in ("(", ",") and after in (",", ")") and unit.at(opener := self._opener(start)) == "(":
            return self._as_argument(address, opener)
        return address.as_cast

    def _as_argument(self, address: _Address, opener: int) -> Use:
        unit = self._unit
        arguments = unit.split(range(opener + 1, unit.closer(opener)))
        position = next(number for number, each in enumerate(arguments) if address.start in each)
        name_at = (unit.angle_opener(opener - 1) if unit.at(opener - 1) == ">" else opener) - 1
        name, dot = unit.at(name_at), name_at - 1 - (unit.at(name_at - 1) == "template")
        owner = self._path_ending_at(dot - 1) if unit.at(dot) in (".", "->") else ""
        if unit.at(dot) in (".", "->") and not owner:
            return address.as_cast
        if name == "SetGlobalBuffer" and owner and position == 0:
            return Use("bound", owner, address.is_moved)
        if name == "load_tiling" and len(arguments) == 2:
            return Use("loaded", unit.spell(arguments[0]), address.is_moved)
        if name not in self._definitions:
            self._definitions[name] = list(self._functions_named(name))
        callees = [each for each in self._definitions[name] if len(each.parameters) >= len(arguments)]
        self._waiting += [(each, each.parameters[position]) for each in callees]
        return Use("passed", owner, address.is_moved, name, position) if callees else address.as_cast

    def _functions_named(self, name: str) -> Iterator[_Function]:
        unit = self._unit
        for at in unit.find(name) if name.isidentifier() and name not in ("if", "for", "while", "switch") else ():
            if unit.at(at + 1) != "(":
                continue
            body = (closer := unit.closer(at + 1)) + 1
            while unit.at(body) in ("const", "noexcept", "override", "final"):
                body += 1
            if unit.at(body) == "{":
                names = tuple(each.name or "" for each in parameters_between(unit, range(at + 2, closer)))
                line = unit.place(at).rpartition(":")[2]
                yield _Function(function_key(name, line), names, range(body, unit.closer(body)))

    def _path_ending_at(self, last: int) -> str:
        """`this.inputs` for `this->inputs[1]`. Empty if the expression is more than names and subscripts."""
        unit, names = self._unit, list[str]()
        while True:
            while unit.at(last) == "]":
                last = self._opener(last) - 1
            if not unit.at(last).isidentifier() or unit.at(last - 1) == "::":
                return ""
            names.insert(0, unit.at(last))
            if unit.at(last - 1) not in (".", "->"):
                return ".".join(names)
            last -= 2

    def _opener(self, inside: int) -> int:
        """The nearest bracket that is open at this token."""
        depth = 0
        for index in range(inside - 1, -1, -1):
            token = self._unit.tokens[index]
            depth += (token in ")]}") - (token in "([{")
            if depth < 0:
                return index
        return 0
