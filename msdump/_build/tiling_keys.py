"""The tiling keys that a source has code for, and the template arguments that ASCENDC_TPL_* packs into one."""

import ast
import functools
import itertools
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msdump._build.argument_types import TYPES
from msdump._build.unit import Edit, Unit
from msdump._errors import MsdumpError

MAX_KEYS = 256

_MAX_VALUES = 1 << 16
_DECLARATION, _SELECTION = "ASCENDC_TPL_ARGS_DECL", "ASCENDC_TPL_SEL"
# How a list of numbers is written: ASCENDC_TPL_UI_*.
_RANGES, _LIST = 0, 1
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitOr: operator.or_,
    ast.LShift: lambda value, bits: value << min(bits, 64),
}
_TYPE_NAMES = {number: name for name, number in TYPES.values()}


@dataclass(frozen=True)
class _Field:
    name: str
    # UINT, BOOL, DATATYPE and so on.
    kind: str
    width: int
    values: Sequence[int]

    def code_of(self, value: int) -> int:
        return self.values.index(value) if self.kind == "UINT" else value


@dataclass(frozen=True)
class _Selection:
    """One ASCENDC_TPL_ARGS_SEL."""

    # The bits that each field may add to a key.
    codes: list[list[int]]
    tiling_struct: str | None
    kernel_type: int | None


class TemplateKeys:
    """A key holds the declared arguments from bit 0: a UINT as its index among the values, any other as itself."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._fields: list[_Field] = []
        for call in unit.calls(_DECLARATION)[:1]:
            for kind, name, arguments in self._items(unit.split(call)[1:]):
                numbers = self._numbers(arguments)
                width = 1 if kind == "BOOL" else numbers.pop(0) if kind == "UINT" and numbers else 8
                self._fields.append(_Field(name, kind, min(width, 64), self._expand(kind, numbers)))

    def __bool__(self) -> bool:
        return bool(self._fields)

    def arguments(self, key: int) -> str | None:
        """Returns the template arguments with their brackets, or None if the declaration cannot produce this key."""
        spelt = []
        for field in self._fields:
            key, code = divmod(key, 1 << field.width)
            if code >= len(field.values) if field.kind == "UINT" else code not in field.values:
                return None
            value = field.values[code] if field.kind == "UINT" else code
            spelt.append(
                _TYPE_NAMES.get(value, f"unsimulated_type_{value}") if field.kind == "DATATYPE" else str(value)
            )
        return None if key else f"<{', '.join(spelt)}>"

    def selected(self) -> list[int]:
        keys: set[int] = set()
        for selection in self._selections:
            if math.prod(map(len, selection.codes)) > MAX_KEYS:
                raise too_many_keys(self._unit)
            keys.update(map(sum, itertools.product(*selection.codes)))
        return sorted(keys)

    def tiling_struct(self, key: int) -> str | None:
        return next((each.tiling_struct for each in self._selections_of(key) if each.tiling_struct), None)

    def kernel_type(self, key: int) -> int | None:
        """Takes the type from an argument that is declared as a kernel type, or from the key's selection."""
        for field, mask in zip(self._fields, self._masks(), strict=True):
            if field.kind == "KERNEL_TYPE":
                return (key & mask) // (mask & -mask)
        return next((each.kernel_type for each in self._selections_of(key) if each.kernel_type is not None), None)

    def _selections_of(self, key: int) -> Iterator[_Selection]:
        for selection in self._selections:
            if all(key & mask in codes for mask, codes in zip(self._masks(), selection.codes, strict=True)):
                yield selection

    def _masks(self) -> Iterator[int]:
        shift = 0
        for field in self._fields:
            yield ((1 << field.width) - 1) << shift
            shift += field.width

    @functools.cached_property
    def _selections(self) -> list[_Selection]:
        selections = []
        for call in self._unit.calls("ASCENDC_TPL_ARGS_SEL"):
            items = list(self._items(self._unit.split(call)))
            chosen = {name: arguments for _, name, arguments in items}
            codes, shift = [], 0
            for field in self._fields:
                values = self._expand(field.kind, self._numbers(chosen.get(field.name, [])))
                codes.append([field.code_of(value) << shift for value in values if value in field.values])
                shift += field.width
            named = {kind: name for kind, name, _ in items}
            kernel_type = named.get("KERNEL_TYPE", "")
            selections.append(
                _Selection(codes, named.get("TILING_STRUCT"), int(kernel_type) if kernel_type.isdecimal() else None)
            )
        return selections

    def _items(self, parts: Sequence[range]) -> Iterator[tuple[str, str, list[range]]]:
        for part in parts:
            match = re.fullmatch(r"ASCENDC_TPL_(\w+)_(DECL|SEL)", self._unit.tokens[part.start])
            arguments = self._unit.split(range(part.start + 2, part.stop - 1))
            if not (match and arguments):
                raise MsdumpError(f"{self._unit.place(part.start)}: expected a macro such as ASCENDC_TPL_UINT_DECL")
            yield match[1], self._unit.spell(arguments[0]), arguments[1:]

    def _numbers(self, arguments: Sequence[range]) -> list[int]:
        # These two tie a type to one of the operator's tensors, and are no values.
        ties = ("ASCENDC_TPL_INPUT", "ASCENDC_TPL_OUTPUT")
        return [number_in(self._unit, each) for each in arguments if self._unit.tokens[each.start] not in ties]

    def _expand(self, kind: str, numbers: list[int]) -> list[int]:
        if kind != "UINT":
            return numbers
        if len(numbers) < 2 or numbers[0] == _LIST:
            return numbers[1:]
        form, count, *rest = numbers
        ranges = [range(low, high + 1) for low, high in zip(rest[: 2 * count : 2], rest[1::2], strict=False)]
        if sum(each.stop - each.start for each in ranges) > _MAX_VALUES:
            raise MsdumpError(f"a template argument of {self._unit.source} has more than {_MAX_VALUES} values")
        return [*itertools.chain(*ranges), *([] if form == _RANGES else rest[2 * count :])]


@functools.lru_cache(maxsize=4)
def template_keys(unit: Unit) -> TemplateKeys:
    return TemplateKeys(unit)


def tests_the_key(unit: Unit) -> bool:
    return "tiling_key_is" in unit.words or "TILING_KEY_VAR" in unit.original_text


def needs_constant_key(unit: Unit) -> bool:
    """Whether each key must be compiled separately. If not, one compilation serves all keys."""
    uses = r"TILING_KEY_VAR|TILING_STRUCT_SEL|(constexpr|#\s*(el)?if).*TILING_KEY_IS"
    return bool(re.search(uses, unit.original_text))


def compared_keys(unit: Unit) -> list[int]:
    """Returns the keys that the source passes to TILING_KEY_IS."""
    return sorted({number_in(unit, call) for call in unit.calls("tiling_key_is")})


def too_many_keys(unit: Unit) -> MsdumpError:
    return MsdumpError(f"{unit.source} has more than {MAX_KEYS} tiling keys: choose some with --tiling-key")


def without_declarations(unit: Unit) -> Iterator[Edit]:
    return (Edit(call.start - 2, call.stop + 1) for name in (_DECLARATION, _SELECTION) for call in unit.calls(name))


def number_in(unit: Unit, span: range) -> int:
    def evaluate(node: ast.expr) -> int:
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return node.value
        if isinstance(node, ast.Name):
            return int(constants[node.id], 0)
        if isinstance(node, ast.BinOp):
            return _OPERATORS[type(node.op)](evaluate(node.left), evaluate(node.right))
        raise ValueError(node)

    def plain(text: str) -> str:
        """A number as Python writes it."""
        return re.sub(r"^0(?=\d)", "0o", text.replace("'", "").rstrip("uUlL")) if text[:1].isdigit() else text

    constants = {"true": "1", "false": "0"}
    for name in filter(str.isidentifier, unit.tokens[span.start : span.stop]):
        for at in unit.find(name):
            if unit.at(at + 1) == "=" and unit.at(at + 3) in (";", ",", "}"):
                constants[name] = plain(unit.at(at + 2))
    try:
        return evaluate(ast.parse("".join(map(plain, unit.tokens[span.start : span.stop])), mode="eval").body)
    except (SyntaxError, ValueError, KeyError, RecursionError, MemoryError) as error:
        raise MsdumpError(
            f"{unit.place(span.start)}: cannot evaluate {unit.spell(span)[:80]}: write a number or a macro"
        ) from error
