"""Works out, for a capture from before they had fields, the facts that readers now decide on."""

import re
from typing import TYPE_CHECKING

from msdump import _reasons as reasons
from msdump._arguments.block import WORD, word_at
from msdump._format import Culprit, RunRecord

if TYPE_CHECKING:
    from msdump._store.argument import StoredArgument
    from msdump._store.launch import StoredLaunch

# What such a capture's warnings said. These words are part of its format.
_MISSED_LAUNCHES = ("later launches are missing", "later launches are not recorded", "which has no hooks")
_CULPRIT = re.compile(r"launch ([0-9]{1,18}):([0-9]{1,18}) \((.*?)\) (.*)", re.DOTALL)
# The search for pointers ended at these limits, and left no mark.
_OLD_MAX_MEMBERS = 4096
# It read so much of a tensor with a guessed size, and of one that was known to hold pointers.
_OLD_READ_SIZES = (256, 64 << 10)
# The device addresses of one process lie closer together than this.
_ADDRESS_SPREAD = 1 << 38


def upgraded_run(run: RunRecord) -> RunRecord:
    sentences = (warning for warning in run.warnings if isinstance(warning, str))
    run.missed_launches |= any(words in warning for warning in sentences for words in _MISSED_LAUNCHES)
    run.warnings += [each for each in run.culprits if isinstance(each, str) and not _CULPRIT.fullmatch(each)]
    run.culprits = [*culprits_of(run)]
    return run


def culprits_of(run: RunRecord) -> list[Culprit]:
    culprits = []
    for each in run.culprits:
        if isinstance(each, Culprit):
            culprits.append(each)
        elif parts := _CULPRIT.fullmatch(each):
            culprits.append(Culprit(int(parts[1]), int(parts[2]), parts[3], reasons.SENTENCE.given(text=parts[4])))
    return culprits


def mark_partial_searches(launch: "StoredLaunch") -> None:
    """Marks each table whose members end just at an old limit, although another address follows."""
    for arg in (each for top in launch.args for each in top.with_members() if each.members):
        last = arg.members[-1].record
        end = last.offset + WORD
        is_at_limit = len(arg.members) == _OLD_MAX_MEMBERS or (arg.kind == "pointer" and end in _OLD_READ_SIZES)
        if is_at_limit and end + WORD <= arg.nbytes and abs(_word_in(arg, end) - last.data_at) < _ADDRESS_SPREAD:
            arg.record.unfollowed = True


def _word_in(arg: "StoredArgument", offset: int) -> int:
    if arg.kind != "pointer":
        return word_at(arg.raw, offset)
    if (region := arg.region) is None:
        return 0
    start = arg.record.data_at - region.address + offset
    return word_at(b"".join(arg.launch.blobs.read(region.before, start, WORD)), 0)
