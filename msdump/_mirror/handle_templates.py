"""The calls that built an argument handle, which the recorder journals as one record."""

import itertools
import re
from collections.abc import Iterator

from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Call, Meaning
from msdump._arguments.block import WORD, align
from msdump._mirror.fields import Fields

# How many the recorder remembers having written.
REMEMBERED_RECIPES = 1024

_LETTERS = {
    Meaning.ARGS_INIT: "i",
    Meaning.ARGS_APPEND: "a",
    Meaning.ARGS_APPEND_PLACEHOLDER: "a",
    Meaning.ARGS_RESERVE_PAYLOAD: "r",
    Meaning.ARGS_FINALIZE: "f",
}


class Recipe:
    """The calls without the appended values."""

    def __init__(self, steps: bytes) -> None:
        self.steps = steps
        words = iter(memoryview(steps).cast("Q"))
        self._calls: list[tuple[Call, Fields]] = []
        for number in words:
            names = [parameter.name for parameter in CALLS[number].parameters]
            self._calls.append((CALLS[number], dict(zip(names, itertools.islice(words, len(names)), strict=True))))
        letters = "".join(_LETTERS[call.meaning] for call, _ in self._calls)
        own = {fields["param"] for call, fields in self._calls if call.meaning is Meaning.ARGS_APPEND_PLACEHOLDER}
        # Its values are the start of the block, and it touches no other handle.
        self.is_usual = bool(re.fullmatch("ia*r*f", letters)) and all(
            fields["param"] in own for call, fields in self._calls if call.meaning is Meaning.ARGS_RESERVE_PAYLOAD
        )

    def calls(self, values: bytes) -> Iterator[tuple[Call, Fields]]:
        offset = 0
        for call, fields in self._calls:
            if call.meaning is Meaning.ARGS_APPEND:
                yield call, fields | {"value": values[offset : offset + fields["size"]]}
                offset += align(fields["size"], WORD)
            else:
                yield call, fields
                offset += WORD * (call.meaning is Meaning.ARGS_APPEND_PLACEHOLDER)
