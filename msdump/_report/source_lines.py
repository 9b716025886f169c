"""Puts the source lines that a replay saved under the findings that name them. No source file is opened here."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from msdump._replay.excerpts import Excerpt, places_in
from msdump._replay.findings import SEVERITIES
from msdump._replay.places import spelled
from msdump._replay.saved import SavedResult
from msdump._report.comparisons import Line

# A failure's reason stands in for its finding.
_TOPICS_WITH_SOURCE = ("verdict", *SEVERITIES)


def with_source(lines: Iterable[Line], result: SavedResult, limit: int | None = None) -> Iterator[Line]:
    """Each place is shown once, and only those of the first `limit` lines that have any."""
    unshown = {(each.file, each.line): each for each in result.excerpts}
    found = [places for places in map(places_in, result.findings) if unshown.keys() & places]
    for topic, text in lines:
        yield topic, text
        if topic not in _TOPICS_WITH_SOURCE or limit == 0 or not unshown:
            continue
        named = [places for places in found if _names(text, places[0])]
        # Of several findings at one line, the text says which other place is meant.
        places = [place for each in named for place in each if len(named) == 1 or _names(text, place)]
        excerpts = [unshown.pop(place) for place in places if place in unshown]
        for excerpt in excerpts:
            yield from _excerpt_lines(excerpt)
        if excerpts and limit:
            limit -= 1


def _names(text: str, place: tuple[str, int]) -> bool:
    return spelled(place) in text and re.search(re.escape(spelled(place)) + "(?![0-9])", text) is not None


def _excerpt_lines(excerpt: Excerpt) -> Iterator[Line]:
    yield "source-file", f"{excerpt.file.rpartition('/')[2]}, as it was when the replay was saved"
    width = len(str(excerpt.first_line + len(excerpt.lines) - 1))
    for number, text in enumerate(textwrap.dedent("\n".join(excerpt.lines)).split("\n"), excerpt.first_line):
        yield "source-hit" if number == excerpt.line else "source", f"{number:>{width}}  {text}"
