"""Parses the log text in an exception dump's header.

Only that text has the raw argument block and the buffers' addresses.
"""

import re
from dataclasses import dataclass, field

from msdump._import.foreign import Unusable

_MAX_WORDS = 1 << 16

_POINTER = r"0x[0-9a-f]{1,16}|0|\(nil\)"
_WORDS = re.compile(r"\[AIC_INFO\] args\(([0-9]{1,9}) to ([0-9]{1,9})\) after execute:(.*)")
_BEGIN = re.compile(r"begin to load ([a-z0-9 ]{1,20}), index:([0-9]{1,10})(, tensor type)?")
_DATA = re.compile(rf"exception info dump [a-z0-9]{{1,12}} data, addr:({_POINTER}); size:")


@dataclass
class LoggedSlot:
    # What the runtime called it, such as "workspace" or "mc2".
    what: str
    is_list: bool
    addresses: list[int] = field(default_factory=list)


@dataclass
class Log:
    # The whole argument block, with the data that follows its slots.
    words: list[int] = field(default_factory=list)
    slots: dict[int, LoggedSlot] = field(default_factory=dict)
    # The buffers were sized from the kernel's metadata, not from rtSetExceptionExtInfo.
    from_metadata: bool = False


def read_log(text: str) -> Log:
    log = Log()
    slot = None
    for line in text.splitlines():
        if match := _WORDS.search(line):
            _add_words(log.words, int(match[1]), int(match[2]), match[3])
        elif match := _BEGIN.search(line):
            slot = log.slots[int(match[2])] = LoggedSlot(match[1], is_list="L2_POINTER" in line)
            log.from_metadata |= bool(match[3])
        elif "end to load" in line:
            slot = None
        elif slot and (match := _DATA.search(line)):
            slot.addresses.append(_address(match[1]))
    return log


def _add_words(words: list[int], first: int, end: int, text: str) -> None:
    # When metadata turns out to be unusable, the runtime may log the block again.
    if first == 0:
        words.clear()
    if end > _MAX_WORDS:
        raise Unusable(f"its argument block has {end} words, and the limit is {_MAX_WORDS}: is it damaged?")
    texts = text.replace(",", " ").split()
    if first != len(words) or len(texts) != end - first or not all(re.fullmatch(_POINTER, each) for each in texts):
        raise Unusable(f"its log of argument words {first} to {end} is damaged: copy it again")
    words += map(_address, texts)


def _address(text: str) -> int:
    return 0 if text == "(nil)" else int(text, 16)
