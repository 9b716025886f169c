"""What flight mode copies for a launch, and which later launches the recorder may treat alike."""

from collections.abc import Sequence

from msdump import _reasons as reasons
from msdump._acl.calls import BY_NAME
from msdump._acl.vocabulary import Meaning
from msdump._arguments.allocations import Allocations
from msdump._arguments.regions import Span, covered_spans
from msdump._arguments.signature import Signature
from msdump._journal.conversation import CannotDump
from msdump._journal.protocol import Reuse
from msdump._record.repeat_cache import depends_on_more_than_pointers
from msdump._record.traced_process import OpenLaunch
from msdump._snapshot.dumper import require_known_sizes
from msdump._snapshot.flight_memory import slot_size


def spans_to_copy(launch: OpenLaunch, budget: int) -> list[Span]:
    """Arguments that lie on the device come last."""
    record = launch.record
    if launch.description is None:
        raise CannotDump(reasons.UNREAD_ARGUMENTS)
    require_known_sizes(record)
    spans = covered_spans(record.args, Allocations(record.allocations).find)
    if place := launch.seen.device_args:
        spans.append(Span(place.address, place.address + place.size, may_be_written=False))
    if slot_size(spans) > budget:
        raise CannotDump(reasons.LARGER_THAN_WINDOW)
    return spans


def digest_of(spans: Sequence[Span]) -> int:
    """Never 0."""
    return hash(tuple((span.address, span.size) for span in spans)) % (1 << 64) | 1


def reuse_of(launch: OpenLaunch, signature: Signature | None) -> Reuse:
    """The recorder compares launches by what the call itself carries."""
    seen = launch.seen
    is_staged = BY_NAME[seen.api].meaning is Meaning.LAUNCH_STAGED
    if seen.device_args or seen.sizes or is_staged or launch.description is None:
        return Reuse.NEVER
    return Reuse.SAME_BYTES if depends_on_more_than_pointers(launch.record, signature) else Reuse.SAME_POINTERS
