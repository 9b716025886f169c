"""Splits a unit into its declarations at the level of namespaces, and finds the names that each one declares."""

import re
from collections.abc import Iterator
from itertools import takewhile

from msdump._build.entries import ATTRIBUTES
from msdump._build.unit import Unit

_CLASS_KEYS = frozenset(("struct", "class", "union"))
_NO_PARAMETERS = ATTRIBUTES | {"decltype"}
_AFTER_DECLARED_NAME = frozenset((*"=;,([{):", "final"))
# What these do needs no mention of their name.
_ALWAYS_KEPT = frozenset(("enum", "operator", "static_assert", "asm", "__asm__", "used", "constructor", "friend"))
# Nothing, a built-in type, or a type before a name, a `*` or a `&`.
_PARAMETERS = re.compile(
    r"$|(?:void|bool|char|int|long|float|double|half|\w+_t)\b(?!\()|[\w:]+(?:<.*>)?(?: \w|[*&]| [*&]\S)"
)
# These macros are left unexpanded, and may have no semicolon after them.
_READ_BY_THE_BUILD = ("ASCENDC_TPL_", "REGISTER_TILING_")


def spans_of(unit: Unit) -> Iterator[range]:
    index = 0
    while index < len(unit.tokens):
        scope = index + (unit.at(index) == "inline")
        if unit.at(scope) == "namespace" or (unit.at(scope) == "extern" and unit.at(scope + 2) == "{"):
            while unit.at(scope) not in ("{", "=", ";", ""):
                scope += 1
        if unit.at(scope) in ("{", "}"):
            index = scope + 1
        elif unit.at(index).startswith(_READ_BY_THE_BUILD) and unit.at(index + 1) == "(":
            index = unit.closer(index + 1) + 1
        else:
            start, index = index, _end_of_declaration(unit, index)
            yield range(start, index)


def class_names(unit: Unit) -> set[str]:
    """Returns the names of classes, except those that may also be the name of a namespace."""
    classes = {unit.at(at + 1) for key in _CLASS_KEYS for at in unit.find(key) if unit.at(at + 2) != "::"}
    for at in unit.find("namespace"):
        classes -= set(takewhile(lambda token: token not in ("{", "=", ";"), unit.tokens[at : at + 16]))
    return classes


def declared_names(unit: Unit, span: range, classes: set[str]) -> set[str]:
    """Returns nothing if the declaration must always be kept.

    A member that is defined outside its class has the name of the class.
    """
    head = list(_outermost(unit, range(_after_template_heads(unit, span.start), span.stop)))
    words = [unit.tokens[index] for index in head]
    before_body = range(span.start, head[words.index("{")] if "{" in words else span.stop)
    if not words or words[:2] == ["using", "namespace"] or not _ALWAYS_KEPT.isdisjoint(map(unit.at, before_body)):
        return set()
    # A comparison such as `N < 4` among a template's arguments hides where they end.
    angles = [_angle(unit, at) for at in _unbracketed(unit, before_body)]
    if unit.at(span.start) == "template" and angles.count(1) != angles.count(-1):
        return set()
    names, has_value = set(), False
    for position, word in enumerate(words):
        previous = words[position - 1] if position else ""
        following = words[position + 1] if position + 1 < len(words) else ""
        has_value = word == "=" or (has_value and word != ",")
        if (
            has_value
            or not word.isidentifier()
            or word in (*_NO_PARAMETERS, "final")
            or following not in _AFTER_DECLARED_NAME
        ):
            continue
        if ":" in words[:position] and "{" in words[position:]:
            # It is a base class.
            continue
        # The names are in the brackets, as in `int (*call)()`, `auto [a, b]` and `union { int a; }`.
        if word in ("auto", "union") or (following == "(" and unit.at(head[position + 1] + 1) in ("*", "&")):
            return set()
        owner = words[position - 2 - (previous == "~")] if previous in ("::", "~") else ""
        name = owner if owner in classes and words[0] != "using" else word
        # Headers that are not the user's may use what the source specialises.
        is_specialised = unit.at(head[position] + 1) == "<" or unit.spell(span[:3]).replace(" ", "") == "template<>"
        if is_specialised and name in unit.foreign_words:
            return set()
        names.add(name)
        if following == "(" and (words[-1] == "{" or is_specialised):
            break
    return names


def is_variable(unit: Unit, span: range) -> bool:
    """Whether it may define a variable that is not constexpr."""
    head = list(_outermost(unit, span))
    words = [unit.tokens[index] for index in head]
    if words[-2:] == ["(", ";"] and "=" not in words and _has_parameters(unit, head[-2]):
        return False
    is_type = not {"enum", *_CLASS_KEYS}.isdisjoint(words) and (words[-2:] == ["{", ";"] or len(words) <= 3)
    return words[-1:] == [";"] and not is_type and {"constexpr", "using", "typedef", "namespace"}.isdisjoint(words)


def has_state(unit: Unit, span: range) -> bool:
    """Whether it may define a variable that lasts and can change."""
    if is_variable(unit, span):
        words = list(takewhile(lambda word: word not in "=({[", map(unit.at, span)))
        return "const" not in words or "*" in words
    for at in (at for at in span[1:] if unit.tokens[at] == "static"):
        end = next((index for index in range(at, span.stop) if unit.tokens[index] in "=;({["), at)
        if unit.at(end) != "(" and {"const", "constexpr"}.isdisjoint(unit.tokens[at - 1 : end]):
            return True
    return False


def _has_parameters(unit: Unit, opener: int) -> bool:
    """Whether these parentheses are plainly a function's, and hold no arguments for a constructor."""
    inside = unit.spell(range(opener + 1, unit.closer(opener)))
    return unit.at(opener - 2) == "void" or bool(_PARAMETERS.match(inside))


def _end_of_declaration(unit: Unit, start: int) -> int:
    is_function = has_value = False
    index = _after_template_heads(unit, start)
    is_class = unit.at(index) in (*_CLASS_KEYS, "enum", "typedef")
    while (token := unit.at(index)) not in (";", "}", ""):
        if token == "operator":
            while unit.at(index + 1) not in ("(", ""):
                index += 1
        elif token == "(" and unit.at(index - 1) not in _NO_PARAMETERS:
            is_function = not has_value
        elif token == "=" and not {unit.at(index - 1), unit.at(index + 1)} & set("=!<>"):
            has_value = True
        index = _after(unit, index)
        # A constructor's body may follow an initialiser in braces.
        if token == "{" and is_function and not is_class and unit.at(index) not in (",", "{"):
            return index
    return index + (token == ";")


def _after_template_heads(unit: Unit, index: int) -> int:
    while unit.at(index) == "template" and unit.at(index + 1) == "<":
        index = _after_angles(unit, index + 1)
    return index


def _after_angles(unit: Unit, opener: int) -> int:
    """Returns the index after the closing `>`. If nothing closes the `<`, it returns the index just after the `<`."""
    depth, index = 0, opener
    while (token := unit.at(index)) not in (";", "}", "") and (unit.at(index - 1), token) != (")", "{"):
        depth += _angle(unit, index)
        index = _after(unit, index)
        if depth == 0:
            return index
    return opener + 1


def _angle(unit: Unit, index: int) -> int:
    """1 for a `<` and -1 for a `>`, unless it is part of `<<`, `<=` or `>=`."""
    if (token := unit.tokens[index]) not in ("<", ">") or unit.spell(range(len(unit.tokens))[index : index + 2]) in (
        "<<",
        "<=",
        ">=",
    ):
        return 0
    return -1 if token == ">" else int(unit.at(index - 1) != "<")


def _outermost(unit: Unit, span: range) -> Iterator[int]:
    """Yields the tokens that are not inside brackets or template arguments."""
    index = span.start
    while index < span.stop:
        if unit.tokens[index] == "<":
            index = _after_angles(unit, index)
        else:
            yield index
            index = _after(unit, index)


def _unbracketed(unit: Unit, span: range) -> Iterator[int]:
    index = span.start
    while index < span.stop:
        yield index
        index = _after(unit, index)


def _after(unit: Unit, index: int) -> int:
    return unit.closers.get(index, index) + 1
