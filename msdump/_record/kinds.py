"""Groups the launches that are only listed into kinds. The first of a kind is a template, and the others are rows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from operator import itemgetter

import msgspec

from msdump._acl.calls import CALLS
from msdump._acl.vocabulary import Meaning
from msdump._arguments.block import WORD
from msdump._arguments.describing import KernelFacts
from msdump._arguments.views import StridedHistory
from msdump._format import SIMT_PREFIX, LaunchRecord, Reason, Template
from msdump._journal.record_fields import field_names
from msdump._mirror.fields import Fields
from msdump._mirror.launches import SeenLaunch
from msdump._mirror.process import ProcessMirror
from msdump._store.templates import Kind, read_kind

# Of all processes together.
_MAX_BYTES = 48 << 20
_OVERHEAD = 1024
# Where `rtArgsEx_t` has said where its parts are, and goes on to say what they hold.
_AFTER_ARGS_EX_POINTERS = 2 * WORD
_NOT_IN_KEY = ("blocks", "device_args", "args", "live", "ex", "views", "sizes", "time_ns", "task", "ticket", "snapshot")
_KEY_FIELDS: dict[int, Callable[[Fields], Hashable]] = {
    number: itemgetter(*(name for name in field_names(number) if name not in _NOT_IN_KEY))
    for number, call in enumerate(CALLS)
    if call.meaning.is_launch and call.meaning not in (Meaning.LAUNCH_BLOCK, Meaning.LAUNCH_STAGED)
}

# What the launches of a kind have in common, and one launch's own argument bytes.
KeyAndBytes = tuple[Hashable, bytes]


@dataclass(slots=True, eq=False)
class FirstOfKind:
    number: int
    kernel: str
    reason: Reason | str
    block_dim: int
    strided: StridedHistory
    # Its record as JSON, which takes far less memory.
    line: bytes
    # What damage to its line can cost.
    rows_left: int = 4096

    def kind(self) -> Kind | str:
        return read_kind(msgspec.json.decode(self.line, type=LaunchRecord))

    def gives(self, own: bytes, seen: SeenLaunch) -> bool:
        """Whether a reader accepts this template, and rebuilds the launch's block from it and the bytes `own`."""
        if isinstance(kind := self.kind(), str):
            return False
        # The values of an AI CPU kernel's handle are packed in its block, and aligned in the journal.
        return not seen.block or (not seen.function.is_ai_cpu and kind.block_data(own, seen.block) == seen.block.data)


class Kinds(dict[Hashable, FirstOfKind | None]):
    """The template of each kind. The value None marks a kind that cannot have rows."""

    _weight = 0

    def learn(self, key: Hashable, first: FirstOfKind | None, size: int) -> None:
        weight = _OVERHEAD + size + (len(first.line) if first else 0)
        self._weight += weight
        if self._weight > _MAX_BYTES:
            self.clear()
            self._weight = weight
        self[key] = first


def kind_of(mirror: ProcessMirror, number: int, fields: Fields) -> KeyAndBytes | None:
    """Returns None if the launch must be described now, and cannot become a row.

    That is so for a strided view, which may add to its function's history that later launches need. It is also so while
    the operator record is missing, because a row cannot wait for it.
    """
    key_fields = _KEY_FIELDS.get(number)
    if key_fields is None or fields["graph"] or fields["strided"]:
        return None
    if "live" in fields:
        if (built := mirror.built.get(fields["handle"])) is None:
            return None
        layout, own = built[0].steps, built[1] + fields["live"]
    else:
        layout, own = fields.get("ex", b"")[_AFTER_ARGS_EX_POINTERS:], fields.get("args")
        if not isinstance(own, bytes):
            own = b""  # the call gives only an address
    names = None
    if call := fields.get("call"):
        if (described := fields.get("record")) is None:
            return None
        names = (call.name, call.operator, described.operator)
    return (mirror, number, mirror.code.version, key_fields(fields), layout, len(own), names), own


def template_of(mirror: ProcessMirror, seen: SeenLaunch, fields: Fields, size: int, kernel: KernelFacts) -> Template:
    if (block := seen.block) is None:
        return Template(size)
    places = [(SIMT_PREFIX.size if seen.simt else 0, 0, size)]
    if "live" in fields:
        places = mirror.places_in_block(fields["handle"], fields["live_address"], len(fields["live"]))
    end = len(block.data)
    places = [(to, at, min(length, end - to)) for to, at, length in places if length and to < end]
    specs, tiling = (kernel.signature.args, kernel.signature.tiling) if kernel.signature else ((), None)
    return Template(
        size,
        block,
        places,
        seen.tiling_slot,
        kernel.max_guess,
        list(kernel.slots),
        list(specs),
        tiling.layout if tiling else None,
        kernel.tiling_layout,
        list(kernel.parameters),
    )
