"""The calls in a CMake file, read as text. Conditions and variables are not evaluated."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msdump._sources.found import text_of

_COMMENT = re.compile(r"#\[(=*)\[(?s:.*?)\]\1\]|#.*")
_CALL = re.compile(r"^[ \t]*(\w+)[ \t]*\(([^)]*)\)", re.MULTILINE)
_KEYWORD = re.compile(r"[A-Z]+(_[A-Z]+)+|OPTIONS")


def calls_in(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each command, in lower case, with its words."""
    for command, words in _CALL.findall(_COMMENT.sub("", text_of(path))):
        yield command.lower(), words.replace('"', " ").split()


def by_keyword(words: list[str]) -> defaultdict[str, list[str]]:
    """Maps each keyword to the words after it. The words before the first keyword are under the empty string."""
    settings: defaultdict[str, list[str]] = defaultdict(list)
    keyword = ""
    for word in words:
        if _KEYWORD.fullmatch(word):
            keyword = word
        else:
            settings[keyword].append(word)
    return settings
