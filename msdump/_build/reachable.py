"""Finds the declarations that a kernel cannot reach, which are mostly host code. The device's passes drop them.

Names are followed without regard to scopes or overloads, so this keeps too much rather than too little.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from msdump._build.declarations import class_names, declared_names, has_state, is_variable, spans_of
from msdump._build.entries import declarations, is_in_c_library
from msdump._build.unit import ENTRY_MARK, Edit, Unit

# The language and its library call these.
_IMPLIED = ("begin", "end", "get", "swap")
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


def select(unit: Unit, roots: Collection[str]) -> Selection:
    """`roots` are the names that the text around the user's mentions."""
    spans, classes = list(spans_of(unit)) if unit.is_balanced else [], class_names(unit)
    names = {span: declared_names(unit, span, classes) for span in spans if not _uses_framework(unit, span)}
    by_name = defaultdict(list)
    for span, declared in names.items():
        for name in declared:
            by_name[name].append(span)

    starts = [span for span, declared in names.items() if not declared]
    starts += [span for name in (*roots, *_IMPLIED) for span in by_name.get(name, ())]
    kept = _reached(unit, starts, by_name)
    kept |= _reached(unit, _initialisers(unit, kept, names.keys() - kept, by_name), by_name, kept)
    words = frozenset(roots).union(*(unit.tokens[span.start : span.stop] for span in kept))
    is_lean = "main" in by_name and "std" not in words and not _calls_c_library(unit, words)
    return Selection([span for span in spans if span not in kept], words, is_lean)


def _reached(
    unit: Unit, starts: Iterable[range], by_name: Mapping[str, list[range]], ends: Collection[range] = ()
) -> set[range]:
    """The search does not enter `ends`."""
    found: set[range] = set()
    words: set[str] = set()
    waiting = list(starts)
    while waiting:
        if (span := waiting.pop()) not in found and span not in ends:
            found.add(span)
            new = set(unit.tokens[span.start : span.stop]) - words
            words |= new
            waiting += [each for name in new for each in by_name.get(name, ())]
    return found


def _initialisers(
    unit: Unit, kept: set[range], others: Iterable[range], by_name: Mapping[str, list[range]]
) -> list[range]:
    """The variables that the kernel does not name, but whose initialisation may set one that it does."""
    variables = [span for span in others if is_variable(unit, span)]
    state = {span for span in kept if has_state(unit, span)} if variables else set()
    if not state:
        return []
    # Host code that names an entry does not run its body.
    entries = {span for span in kept if ENTRY_MARK in unit.tokens[span.start : span.stop]}
    return [span for span in variables if not state.isdisjoint(_reached(unit, [span], by_name, entries))]


def _calls_c_library(unit: Unit, words: frozenset[str]) -> bool:
    """A function of the user's by such a name counts, since it may be one overload among the library's."""
    names = filter(str.islower, words - {entry.name for entry in declarations(unit)})
    return any(is_in_c_library(name) for name in names if any(unit.at(at + 1) == "(" for at in unit.find(name)))


def _uses_framework(unit: Unit, span: range) -> bool:
    if not unit.lacks_frameworks:
        return False
    mentions = (at for name in _FRAMEWORKS for at in unit.find(name) if at in span)
    return any(unit.at(at + 1) == "::" or unit.at(at - 1) == "namespace" for at in mentions)
