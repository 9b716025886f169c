"""Recognises a launch whose arguments read like those of an earlier one, so that it needs no description of its own.

Describing a launch takes ten times as long as all the rest, and programs repeat themselves.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from operator import itemgetter

import msgspec

from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Call, Meaning
from msdump._arguments.block import WORD, with_members
from msdump._arguments.signature import Signature
from msdump._format import ArgBlock, LaunchRecord, Reason, Repeat
from msdump._journal.reader import field_names
from msdump._mirror.fields import Fields
from msdump._mirror.process import ProcessMirror

# Of all processes together.
MAX_PATTERN_BYTES = 48 << 20
_PATTERN_OVERHEAD = 1024
# Where `rtArgsEx_t` has said where its parts are, and goes on to say what they hold.
_AFTER_ARGS_EX_POINTERS = 2 * WORD

_NOT_IN_KEY = ("time_ns", "task", "ticket", "snapshot", "args", "live", "ex")
_UNPATTERNED = (Meaning.LAUNCH_BLOCK, Meaning.LAUNCH_STAGED, Meaning.LAUNCH_EITHER_ARGS)
_KEY_FIELDS: dict[int, Callable[[Fields], Hashable]] = {
    number: itemgetter(*(name for name in field_names(number) if name not in _NOT_IN_KEY))
    for number, call in enumerate(CALLS)
    if call.meaning.is_launch and call.meaning not in _UNPATTERNED and "grid_xy" not in field_names(number)
}


@dataclass(slots=True, eq=False)
class Pattern:
    # The first such launch.
    number: int
    kernel: str
    reason: Reason | str
    # Its record as JSON, which takes far less memory.
    encoded: bytes
    data: bytes
    # Where in the block each stretch of a launch's own bytes goes, and the slots that are the same in all.
    overlays: list[tuple[slice, slice]]
    fixed_slots: list[slice]
    # What comes before and after the launch's own bytes, if those go in whole and in one piece.
    frame: tuple[bytes, bytes] | None = None
    # The reading holds only for these very bytes.
    is_exact: bool = False
    by_data: dict[bytes, "Pattern"] = field(default_factory=dict)

    def find_frame(self, raw_size: int) -> None:
        if len(self.overlays) != 1:
            return
        place, source = self.overlays[0]
        is_pierced = any(slot.start < place.stop and place.start < slot.stop for slot in self.fixed_slots)
        if source == slice(0, raw_size) and not is_pierced:
            self.frame = (self.data[: place.start], self.data[place.stop :])

    def data_of(self, raw: bytes) -> bytes:
        if self.frame:
            return raw.join(self.frame)
        data = bytearray(self.data)
        for place, source in self.overlays:
            data[place] = raw[source]
        for slot in self.fixed_slots:
            data[slot] = self.data[slot]
        return bytes(data)

    def record_of(self, repeat: Repeat) -> LaunchRecord:
        return repeat.applied_to(msgspec.json.decode(self.encoded, type=LaunchRecord))


class PatternStore(dict[Hashable, Pattern]):
    weight = 0

    def make_room(self, weight: int) -> None:
        if self.weight + weight > MAX_PATTERN_BYTES:
            self.clear()
            self.weight = 0
        self.weight += weight


# What must be equal for two launches to read alike, and the launch's own bytes.
Likeness = tuple[Hashable, bytes]


class RepeatCache:
    """Of one process."""

    def __init__(self, store: PatternStore, mirror: ProcessMirror) -> None:
        self._store = store
        self._mirror = mirror

    def likeness(self, number: int, fields: Fields) -> Likeness | None:
        mirror = self._mirror
        key_fields = _KEY_FIELDS.get(number)
        if key_fields is None or fields["sizes"] or fields["views"] or fields["graph"]:
            return None
        if "live" in fields:
            if (built := mirror.built.get(fields["handle"])) is None:
                return None
            layout, raw = built[0].steps, built[1] + fields["live"]
        else:
            layout, raw = fields.get("ex", b"")[_AFTER_ARGS_EX_POINTERS:], fields.get("args") or b""
            if not isinstance(raw, bytes):
                raw = b""  # an AI CPU call gives only an address
        words = mirror.word_meanings.of_each(raw)
        return (self, number, mirror.code.version, key_fields(fields), layout, len(raw), *words), raw

    def find(self, key: Hashable, raw: bytes) -> tuple[Pattern, bytes] | None:
        """With the launch's argument block."""
        if (pattern := self._store.get(key)) is None:
            return None
        data = pattern.data_of(raw)
        if pattern.is_exact and (pattern := pattern.by_data.get(data)) is None:
            return None
        return pattern, data

    def learn(
        self, likeness: Likeness, call: Call, fields: Fields, record: LaunchRecord, signature: Signature | None
    ) -> None:
        key, raw = likeness
        block = record.block or ArgBlock(b"", [])
        places = [(0, 0, len(raw))]
        if call.meaning is Meaning.LAUNCH_HANDLE:
            places = self._mirror.places_in_block(fields["handle"], fields["live_address"], len(fields["live"]))
        if not _is_word_aligned(block) or any(start % WORD for start, _, _ in places):
            return
        sizes = [max(0, min(size, len(block.data) - start)) for start, _, size in places]
        overlays = [(slice(to, to + n), slice(at, at + n)) for (to, at, _), n in zip(places, sizes, strict=True) if n]
        fixed = [param.offset for param in block.params if param.placeholder]
        slots = [slice(offset, offset + WORD) for offset in (*fixed, *(slot.offset for slot in block.system_slots))]
        encoded = msgspec.json.encode(record)
        pattern = Pattern(record.number, record.kernel, record.reason or "", encoded, block.data, overlays, slots)
        pattern.find_frame(len(raw))
        if pattern.data_of(raw) != block.data:
            return
        self._store.make_room(_PATTERN_OVERHEAD + len(encoded) + 4 * len(raw))
        first = self._store.setdefault(key, pattern)
        if _depends_on_values(record, block, signature):
            first.is_exact = True
        if first.is_exact:
            first.by_data[block.data] = pattern


def depends_on_more_than_pointers(record: LaunchRecord, signature: Signature | None) -> bool:
    block = record.block or ArgBlock(b"", [])
    return not _is_word_aligned(block) or _depends_on_values(record, block, signature)


def _is_word_aligned(block: ArgBlock) -> bool:
    """Otherwise pointers are looked for at other offsets than `likeness` looks at."""
    return not any((param.size >= WORD and param.offset % WORD) or param.data_offset % WORD for param in block.params)


def _depends_on_values(record: LaunchRecord, block: ArgBlock, signature: Signature | None) -> bool:
    """A payload with pointers may be a list's descriptor, and a signature may take a size from any number."""
    if any(arg.kind == "list" or arg.members for arg in with_members(record.args)):
        return True
    specs = signature.args if signature else ()
    has_named_size = any(not size.isdecimal() for spec in specs for size in spec.shape or ())
    is_cut_by_params = block.delimited and len(specs) == len(block.params)
    return bool(specs) and (has_named_size or not is_cut_by_params or any(spec.kind == "list" for spec in specs))
