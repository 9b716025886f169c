"""Finds the declarations that a kernel cannot reach, which are mostly host code. The device's passes drop them.

Names are followed without regard to scopes or overloads, so this keeps too much rather than too little.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msdump._build.entries import ATTRIBUTES, is_in_c_library
from msdump._build.unit import Edit, Unit

_CLASS_KEYS = frozenset(("struct", "class", "union"))
_NO_PARAMETERS = ATTRIBUTES | {"decltype"}
_AFTER_DECLARED_NAME = frozenset("=;,([{)")
# What these do needs no mention of their name.
_ALWAYS_KEPT = frozenset(("enum", "operator", "static_assert", "asm", "__asm__", "used", "constructor", "friend"))
# These macros are left unexpanded, and may have no semicolon after them.
_READ_BY_THE_BUILD = ("ASCENDC_TPL_", "REGISTER_TILING_")
# The language itself calls these.
_IMPLIED = ("begin", "end", "get")
# The namespaces of the frameworks whose headers may be missing.
_FRAMEWORKS = frozenset(("at", "at_npu", "c10", "c10_npu", "py", "pybind11", "torch", "torch_npu"))


@dataclass(frozen=True)
class Selection:
    dropped: list[range]
    # The tokens that stay.
    words: frozenset[str]
    # Whether the headers that follow ours, such as <iostream>, seem to be only for what is dropped.
    needs_no_headers: bool

    @property
    def edits(self) -> list[Edit]:
        return [Edit(span.start, span.stop) for span in self.dropped]

    def may_have_dropped(self, unit: Unit, name: str) -> bool:
        places = unit.find(name)
        if self.needs_no_headers and unit.text.count(name) > len(places) + unit.prelude.count(name):
            return True
        # A declaration comes before every use.
        return any(places[0] in span for span in self.dropped) if places else False


def select(unit: Unit, roots: Iterable[str]) -> Selection:
    """`roots` are the names that the text around the user's mentions."""
    spans = list(_declarations(unit)) if unit.is_balanced else []
    classes = {unit.at(at + 1) for key in _CLASS_KEYS for at in unit.find(key)}
    names = {span: _declared_names(unit, span, classes) for span in spans if not _uses_framework(unit, span)}
    by_name = defaultdict(list)
    for span, declared in names.items():
        for name in declared:
            by_name[name].append(span)

    kept: set[range] = set()
    words = {*roots, *_IMPLIED}
    waiting = [span for span, declared in names.items() if not declared]
    waiting += [span for name in words for span in by_name.get(name, ())]
    while waiting:
        if (span := waiting.pop()) not in kept:
            kept.add(span)
            new = set(unit.tokens[span.start : span.stop]) - words
            words |= new
            waiting += [each for name in new for each in by_name.get(name, ())]
    calls = (name for name in words if name.islower() and any(unit.at(at + 1) == "(" for at in unit.find(name)[:50]))
    is_lean = "main" in by_name and "std" not in words and not any(map(is_in_c_library, set(calls) - set(by_name)))
    return Selection([span for span in spans if span not in kept], frozenset(words), is_lean)


def _declarations(unit: Unit) -> Iterator[range]:
    """Those at the level of namespaces."""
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
        index = unit.closer(index) + 1 if token in ("(", "[", "{") else index + 1
        # A constructor's body may follow an initialiser in braces.
        if token == "{" and is_function and not is_class and unit.at(index) not in (",", "{"):
            return index
    return index + (token == ";")


def _after_template_heads(unit: Unit, index: int) -> int:
    while unit.at(index) == "template" and unit.at(index + 1) == "<":
        index = _after_angles(unit, index + 1)
    return index


def _after_angles(unit: Unit, opener: int) -> int:
    depth, index = 0, opener
    while (token := unit.at(index)) not in (";", "}", ""):
        depth += (token == "<") - (token == ">")
        index = unit.closer(index) + 1 if token in ("(", "[", "{") else index + 1
        if depth == 0:
            return index
    return opener + 1


def _declared_names(unit: Unit, span: range, classes: set[str]) -> set[str]:
    """Empty if it must stay in any case. A member that is defined outside its class goes by the class's name."""
    head = list(_outermost(unit, range(_after_template_heads(unit, span.start), span.stop)))
    words = [unit.tokens[index] for index in head]
    before_body = unit.tokens[span.start : head[words.index("{")] if "{" in words else span.stop]
    if not words or words[:2] == ["using", "namespace"] or not _ALWAYS_KEPT.isdisjoint(before_body):
        return set()
    names, has_value = set(), False
    for position, word in enumerate(words):
        previous = words[position - 1] if position else ""
        following = words[position + 1] if position + 1 < len(words) else ""
        has_value = word == "=" or (has_value and word != ",")
        if has_value or not word.isidentifier() or word in _NO_PARAMETERS:
            continue
        if following == "(" and unit.at(head[position + 1] + 1) in ("*", "&"):
            return set()
        is_specialised = unit.at(head[position] + 1) == "<"
        if previous in _CLASS_KEYS and (is_specialised or following == "::") and word in unit.prelude:
            return set()
        if previous in _CLASS_KEYS or following in _AFTER_DECLARED_NAME or following in (":", "final"):
            owner = words[position - 2 - (previous == "~")] if previous in ("::", "~") else ""
            names.add(owner if owner in classes and words[0] != "using" else word)
            if following == "(" and (words[-1] == "{" or is_specialised):
                # Our headers may call what the source specialises.
                return set() if is_specialised and f" {word}(" in unit.prelude else names
    return names


def _outermost(unit: Unit, span: range) -> Iterator[int]:
    """Passes over what is in brackets, and over the arguments of templates."""
    index = span.start
    while index < span.stop:
        if (token := unit.tokens[index]) == "<":
            index = _after_angles(unit, index)
        else:
            yield index
            index = unit.closer(index) + 1 if token in ("(", "[", "{") else index + 1


def _uses_framework(unit: Unit, span: range) -> bool:
    if not unit.lacks_frameworks:
        return False
    mentions = (at for name in _FRAMEWORKS for at in unit.find(name) if at in span)
    return any(unit.at(at + 1) == "::" or unit.at(at - 1) == "namespace" for at in mentions)
