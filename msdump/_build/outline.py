"""The functions, variables and expressions of a unit, as far as its tokens tell without a C++ parser."""

from collections.abc import Iterator
from dataclasses import dataclass

from msdump._build.unit import Unit

# These may stand before a name that is not being declared.
_STATEMENT_WORDS = frozenset(("return", "else", "do", "case", "goto", "new", "delete", "throw", "sizeof"))
_NO_FUNCTIONS = frozenset(("__attribute__", "alignas", "decltype", "noexcept", "static_assert"))
_AFTER_PARAMETERS = frozenset(("const", "noexcept", "override", "final"))
_AFTER_VARIABLE = frozenset("=;,({[:")
_NEVER_IN_TEMPLATE = frozenset(";?|)]}")


@dataclass(frozen=True)
class Variable:
    name: str
    # The last word of its type, or `&`, `*` or `>`.
    type: str


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Variable, ...]
    # The word before its name, which ends the type of its result.
    result: str
    # Of a constructor: where each member's name is.
    initialisers: tuple[int, ...]
    body: range


class Outline:
    def __init__(self, unit: Unit) -> None:
        self._tokens = unit.tokens
        self.at = unit.at
        self._closers = unit.closers
        self._openers = {closer: opener for opener, closer in self._closers.items()}

    def is_name(self, index: int) -> bool:
        return self.at(index).isidentifier() and self.at(index) not in _STATEMENT_WORDS

    def after(self, index: int) -> int:
        """Steps over a token, with all that it encloses if it opens a bracket or a template's arguments."""
        if self.at(index) == "<" and self.is_name(index - 1):
            return self._after_template(index) or index + 1
        return self._closers.get(index, index) + 1

    def opener(self, closer: int) -> int:
        return self._openers.get(closer, closer)

    def inside(self, opener: int) -> range:
        return range(opener + 1, self._closers.get(opener, opener))

    def outermost(self, span: range) -> Iterator[int]:
        index = span.start
        while index < span.stop:
            yield index
            index = self.after(index)

    def arguments(self, opener: int) -> list[range]:
        span = self.inside(opener)
        commas = [index for index in self.outermost(span) if self.at(index) == ","]
        bounds = zip([opener, *commas], [*commas, span.stop], strict=True)
        return [range(before + 1, end) for before, end in bounds] if span else []

    def expression_from(self, start: int) -> range:
        ends = (at for at in self.outermost(range(start, len(self._tokens))) if self.at(at) in (";", ",", *")]}"))
        return range(start, next(ends, start))

    def functions(self, span: range) -> Iterator[Function]:
        index = span.start
        while index < span.stop:
            is_call = self.at(index + 1) == "(" and self.is_name(index) and self.at(index) not in _NO_FUNCTIONS
            if is_call and (function := self._function_at(index)):
                yield function
                index = function.body.stop
            index += 1

    def variables(self, span: range) -> Iterator[tuple[int, Variable]]:
        """Yields the variables that the span declares, each with the position of its name."""
        for index in span:
            if self.at(index + 1) in _AFTER_VARIABLE and self.is_name(index) and self._follows_type(index):
                variable = Variable(self.at(index), self._type_before(index))
                yield index, variable
                # As in `uint8_t rows = 1, columns = 2;`.
                end = self.expression_from(index).stop
                while self.at(end) == "," and self.is_name(end + 1) and self.at(end + 2) in ("=", ";", ","):
                    yield end + 1, Variable(self.at(end + 1), variable.type)
                    end = self.expression_from(end + 1).stop

    def _follows_type(self, index: int) -> bool:
        if self.at(index - 1) in ("&", "*"):
            # `a * b;` would be a pointless product.
            return self.is_name(index - 2) and self.at(index + 1) == "=" and self.at(index + 2) != "="
        return self.is_name(index - 1)

    def _type_before(self, index: int) -> str:
        return self.at(index - 2) if self.at(index - 1) == "const" else self.at(index - 1)

    def _after_template(self, opener: int) -> int | None:
        """Returns None if the `<` is a comparison."""
        index, depth = opener, 0
        while index < len(self._tokens) and (token := self.at(index)) not in _NEVER_IN_TEMPLATE:
            if token == "&" == self.at(index + 1):
                break
            depth += (token == "<") - (token == ">")
            index = self._closers.get(index, index) + 1
            if depth == 0:
                return index if self.at(index) in ("(", "{", "::", "&", "*") or self._declares(index) else None
        return None

    def _declares(self, index: int) -> bool:
        return self.is_name(index) and self.at(index + 1) in (",", ")", ";", "=")

    def _function_at(self, name: int) -> Function | None:
        index = self.after(name + 1)
        initialisers: list[int] = []
        while self.at(index) in _AFTER_PARAMETERS:
            index += 1
        while self.at(index) == ("," if initialisers else ":"):
            initialisers.append(index + 1)
            while index < len(self._tokens) and self.at(index) not in ("(", "{", ";"):
                index = self.after(index)
            index = self.after(index)
        if self.at(index) != "{":
            return None
        parameters = tuple(map(self._parameter, self.arguments(name + 1)))
        return Function(self.at(name), parameters, self._result_before(name), tuple(initialisers), self.inside(index))

    def _parameter(self, span: range) -> Variable:
        end = next((index for index in self.outermost(span) if self.at(index) in ("=", "[")), span.stop)
        return Variable(self.at(end - 1), "*" if self.at(end) == "[" else self._type_before(end - 1))

    def _result_before(self, name: int) -> str:
        """Passes over the class in `uint8_t Kernel<T>::Repeats()`."""
        index = name - 1
        while self.at(index) == "::":
            index -= 1
            if self.at(index) == ">":
                index = next((at for at in range(index, 0, -1) if self.at(at) == "<"), 0) - 1
            index -= 1
        return self.at(index)
