"""Marks the conversions to 8 or 16 bits whose result can become a count or a stride of an Ascend C call.

Values are followed by name, and only while nothing computes with them. That may take in too much, so the device
reports a cut only if a call that it can reach gets that very number. See sim/include/ascendc/narrowing.h.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msdump._build.outline import Function, Outline
from msdump._build.unit import Edit, Unit

_SMALL_TYPES = frozenset(("uint8_t", "int8_t", "uint16_t", "int16_t"))
_INTEGER_TYPE = re.compile(r"u?int\d+_t|size_t|int|unsigned")
_CHOOSING_CALLS = frozenset(("min", "max"))
_WHOLE_BYTES = re.compile(r"(8|16|24|32|40|48|56)[uUlL]*")
_MASK_BITS = 64

# These three read our own headers, so that a new call needs no entry here.
_CALL = re.compile(r"void (\w+)\(\s*(const (?:Local|Global)Tensor<[^{;]*)")
_COUNTING_PARAMETER = re.compile(r"Narrow|Params|count|repeat|stride")
_PARAMS_STRUCT = re.compile(r"struct \w+Params \{(.*?)\n\};", re.DOTALL)


@dataclass(frozen=True)
class _Name:
    word: str
    # Where the body that it is local to starts. Members, globals and functions' results have none.
    scope: int | None = None


@dataclass(frozen=True)
class _Conversion:
    operand: range
    # In C++.
    target: str
    # Conversions with one owner replace each other's cuts, as assignments to one variable do.
    owner: "_Name | range"


_Origin = _Name | _Conversion


def conversion_edits(unit: Unit, dropped: Sequence[range]) -> list[Edit]:
    try:
        return _Flows(unit, dropped).edits()
    except RecursionError:
        return []


class _Flows:
    def __init__(self, unit: Unit, dropped: Sequence[range]) -> None:
        self._unit = unit
        self._code = code = Outline(unit)
        self._counting = _counting_positions(unit)
        self._fields = _params_fields(unit.prelude)
        self._small_types = _SMALL_TYPES | set(_small_aliases(unit))
        starts, stops = [0, *(span.stop for span in dropped)], [*(span.start for span in dropped), len(unit.tokens)]
        kept = {span: list(code.functions(span)) for span in map(range, starts, stops)}
        functions = [function for inside in kept.values() for function in inside]
        self._functions = defaultdict(list)
        for function in functions:
            self._functions[function.name].append(function)
        gaps = (
            gap
            for span, inside in kept.items()
            for gap in map(
                range,
                [span.start, *(each.body.stop for each in inside)],
                [*(each.body.start for each in inside), span.stop],
            )
        )
        outside = (variable for gap in gaps for _, variable in code.variables(gap))
        self._small = {_Name(variable.name) for variable in outside if variable.type in self._small_types}
        self._origins: defaultdict[_Name, list[_Origin]] = defaultdict(list)
        # For each call: its first argument, and the origins of its counts and strides.
        self._uses: list[tuple[range, list[_Origin]]] = []
        self._locals: dict[str, _Name] = {}
        self._unpacked: set[str] = set()
        for function in functions:
            self._read(function)

    def edits(self) -> list[Edit]:
        numbers: dict[object, int] = {}
        wrappers: dict[tuple[range, str], None] = {}
        for first_argument, origins in self._uses:
            mask = 0
            for conversion in self._conversions_behind(origins):
                number = numbers.setdefault(conversion.owner, len(numbers))
                mask |= 1 << number % _MASK_BITS
                wrappers[conversion.operand, f"::msdump_sim::converting<{conversion.target}, {number}>(("] = None
            if mask:
                wrappers[first_argument, f"(::msdump_sim::using_conversions({mask}ULL), ("] = None
        longest_first = sorted(wrappers, key=lambda wrapper: -len(wrapper[0]))
        return [
            *(Edit(span.stop, span.stop, "))") for span, _ in longest_first),
            *(Edit(span.start, span.start, text) for span, text in longest_first),
        ]

    def _conversions_behind(self, origins: list[_Origin]) -> Iterator[_Conversion]:
        waiting, seen = list(origins), set()
        while waiting:
            if (origin := waiting.pop()) not in seen:
                seen.add(origin)
                if isinstance(origin, _Conversion):
                    yield origin
                else:
                    waiting += self._origins.get(origin, ())

    def _read(self, function: Function) -> None:
        code, body = self._code, function.body
        declared = dict(code.variables(body))
        variables = (*function.parameters, *declared.values())
        self._locals = {each.name: _Name(each.name, body.start) for each in variables}
        self._small |= {self._locals[each.name] for each in variables if each.type in self._small_types}
        self._unpacked = {code.at(index - 1) for index in body if self._shifts_bytes(index)}
        for member in function.initialisers:
            self._initialise(_Name(code.at(member)), f"decltype(this->{code.at(member)})", member + 1)
        for index in body:
            token = code.at(index)
            if token == "=" and code.at(index + 1) != "=":
                self._assign(index, declared[index - 1].type if index - 1 in declared else None)
            elif token == "return":
                target = function.result if function.result in self._small_types else None
                self._store(_Name(f"{function.name}()"), target, code.expression_from(index + 1))
            elif index in declared:
                self._initialise(self._locals[token], declared[index].type, index + 1)
                self._call(declared[index].type, index + 1)
            elif token in self._functions or token in self._counting:
                self._call(token, code.after(index + 1) if code.at(index + 1) == "<" else index + 1)

    def _initialise(self, name: _Name, target: str, opener: int) -> None:
        if self._code.at(opener) in ("(", "{"):
            arguments = self._code.arguments(opener)
            for argument in arguments:
                owner = argument if len(arguments) > 1 else None
                self._store(name, target if name in self._small else None, argument, owner)

    def _assign(self, sign: int, declared_type: str | None) -> None:
        code, value = self._code, self._code.expression_from(sign + 1)
        start = self._start_of_path(sign)
        if start is None or not (names := self._names_in(range(start, sign))):
            return
        name, is_field = names[-1], len(names) > 1 and names[-1].word in self._fields
        if declared_type:
            target = declared_type if declared_type in self._small_types else None
        elif name in self._small or is_field:
            target = f"decltype({self._unit.spell(range(start, sign))})"
        else:
            target = None
        if is_field:
            # Each struct has fields of its own.
            field = _Name(f"{names[-2].word}.{name.word}", names[-2].scope)
            self._origins[names[-2]].append(field)
            self._origins[name].append(field)
            name = field
        if code.at(start - 1) != "*" or declared_type:
            self._store(name, target, value)

    def _call(self, callee: str, opener: int) -> None:
        if self._code.at(opener) != "(" or not (arguments := self._code.arguments(opener)):
            return
        if self._is_operand(arguments[0]) and (positions := self._counting.get(callee)):
            counts = (argument for position, argument in enumerate(arguments) if position in positions)
            self._uses.append((arguments[0], [origin for each in counts for origin in self._origins_of(each)]))
        overloads = [each for each in self._functions.get(callee, ()) if len(each.parameters) >= len(arguments)]
        for position, argument in enumerate(arguments):
            types = {each.parameters[position].type for each in overloads}
            # A marked argument is no longer a variable, which could change the choice among overloads.
            target = min(types) if len(types) == 1 and types <= self._small_types else None
            for function in overloads:
                parameter = _Name(function.parameters[position].name, function.body.start)
                self._store(parameter, target, argument, owner=argument)
                if function.parameters[position].type == "&":
                    for name in self._names_in(argument)[-1:]:
                        self._origins[name].append(parameter)

    def _store(self, name: _Name, target: str | None, value: range, owner: range | None = None) -> None:
        origins = list(self._origins_of(value, owner or name))
        if target and self._is_operand(value) and not self._moves_bits(value):
            # The store must not wipe out the cut that a cast has just made.
            has_cast = any(isinstance(origin, _Conversion) for origin in origins)
            origins.append(_Conversion(value, target, value if has_cast else owner or name))
        elif target and self._code.at(value.start) == "{":
            self._initialise(name, target, value.start)
        self._origins[name] += origins

    def _origins_of(self, span: range, owner: _Name | range | None = None) -> Iterator[_Origin]:
        """Yields the values that the expression passes on unchanged."""
        code = self._code
        parts = list(code.outermost(span))
        words = [code.at(index) for index in parts]
        if "?" in words and ":" in words[words.index("?") :]:
            question = parts[words.index("?")]
            colon = parts[words.index(":", words.index("?"))]
            yield from self._origins_of(range(question + 1, colon), owner)
            yield from self._origins_of(range(colon + 1, span.stop), owner)
        elif words in (["("], ["{"]):
            yield from self._origins_among(code.arguments(span.start), owner if words == ["("] else None)
        elif cast := self._cast(parts, span):
            target, operand = cast
            inner = list(self._origins_of(operand, owner))
            if target in self._small_types and not self._moves_bits(operand):
                has_cast = any(isinstance(origin, _Conversion) for origin in inner)
                yield _Conversion(operand, target, operand if has_cast else owner or operand)
            yield from inner
        elif self._is_path(parts):
            names = self._names_in(span)
            if words[-1] not in ("(", "{"):
                yield names[-1]
            elif names[-1].word.endswith("Params") or names[-1].word.lower() in _CHOOSING_CALLS:
                yield from self._origins_among(code.arguments(parts[-1]), None)
            else:
                yield _Name(f"{names[-1].word}()")

    def _origins_among(self, spans: Iterable[range], owner: _Name | range | None) -> Iterator[_Origin]:
        for span in spans:
            yield from self._origins_of(span, owner)

    def _cast(self, parts: list[int], span: range) -> tuple[str, range] | None:
        """The type and the operand, if the whole expression is a cast to an integer."""
        code, first = self._code, span.start
        words = [code.at(index) for index in parts]
        if words == ["static_cast", "<", "("]:
            named, operand = range(first + 2, parts[-1] - 1), code.inside(parts[-1])
        elif code.is_name(first) and words[-1:] in (["("], ["{"]) and words[:-2] in ([], ["std", "::"]):
            named, operand = range(first, parts[-1]), code.inside(parts[-1])
        elif words[:1] == ["("] and (words[1:] == ["("] or self._is_path(parts[1:])):
            named, operand = code.inside(first), range(parts[1], span.stop)
        else:
            return None
        target = code.at(named.stop - 1)
        is_integer = target in self._small_types or _INTEGER_TYPE.fullmatch(target)
        return (target, operand) if named and is_integer and self._is_operand(operand) else None

    def _is_path(self, parts: list[int]) -> bool:
        """Whether the tokens are only a path of names, such as `this->tiling.rows[1]` or `Kernel<T>::Repeats(n)`."""
        code = self._code
        return (
            bool(parts)
            and code.is_name(parts[0])
            and all(
                code.is_name(index)
                or code.at(index) in (".", "->", "::", "(", "[", "{")
                or (code.at(index) == "<" and code.after(index) > index + 1)
                for index in parts
            )
        )

    def _names_in(self, path: range) -> list[_Name]:
        code = self._code
        return [
            self._locals.get(code.at(index), _Name(code.at(index))) if index == path.start else _Name(code.at(index))
            for index in code.outermost(path)
            if code.is_name(index)
        ]

    def _start_of_path(self, end: int) -> int | None:
        code, index = self._code, end - 1
        while True:
            while code.at(index) == "]":
                index = code.opener(index) - 1
            if not code.is_name(index):
                return None
            if code.at(index - 1) not in (".", "->", "::"):
                return index
            index -= 2

    def _is_operand(self, span: range) -> bool:
        """Whether it can be put in parentheses."""
        return bool(span) and self._code.at(span.start) != "{" and self._code.at(span.stop - 1) != "..."

    def _moves_bits(self, span: range) -> bool:
        """Whether the code hashes or splits a word, and so drops the upper bits on purpose."""
        code = self._code
        words = [code.at(index) for index in span if code.at(index) not in ("(", ")")]
        is_word = set(words[1::2]) <= {".", "->"} and not self._unpacked.isdisjoint(words[-1:])
        return is_word or any(code.at(index) in ("^", "~") or self._shifts_bytes(index) for index in span)

    def _shifts_bytes(self, index: int) -> bool:
        at = self._code.at
        return at(index) == ">" == at(index + 1) and bool(_WHOLE_BYTES.fullmatch(at(index + 2)))


def _counting_positions(unit: Unit) -> dict[str, set[int]]:
    """For each call that the source names, which of its arguments may hold a count or a stride."""
    positions: defaultdict[str, set[int]] = defaultdict(set)
    for name, text in (call for call in _CALL.findall(unit.prelude) if call[0] in unit.words):
        parameters = re.sub(r"<[^<>]*>|\n#.*", "", text).split(",")
        positions[name] |= {number for number, each in enumerate(parameters) if _COUNTING_PARAMETER.search(each)}
    return dict(positions)


def _params_fields(headers: str) -> set[str]:
    return {field for body in _PARAMS_STRUCT.findall(headers) for field in re.findall(r"int\d+_t (\w+)(?: =|;)", body)}


def _small_aliases(unit: Unit) -> Iterator[str]:
    for index in unit.find("using"):
        if unit.at(index + 3) in _SMALL_TYPES and unit.at(index + 4) == ";":
            yield unit.at(index + 1)
    for index in unit.find("typedef"):
        if unit.at(index + 1) in _SMALL_TYPES and unit.at(index + 3) == ";":
            yield unit.at(index + 2)
