"""Matches the recorder's timings to their launches, and puts them on the host's clock."""

from msdump._mirror.fields import Fields

# A time that never comes must not keep its launch in memory.
_MAX_AWAITED = 1 << 16


class KernelTimes:
    """The kernel times of one process."""

    def __init__(self) -> None:
        # Launch numbers, by ticket.
        self._awaited: dict[int, int] = {}
        self._arrived: list[tuple[int, Fields]] = []
        # By device: what turns its clock into Unix time.
        self._offsets: dict[int, int] = {}
        self._stream_ends: dict[int, int] = {}

    def await_time(self, ticket: int, number: int) -> None:
        self._awaited[ticket] = number
        if len(self._awaited) > _MAX_AWAITED:
            del self._awaited[next(iter(self._awaited))]

    def note_time(self, fields: Fields) -> None:
        if (number := self._awaited.pop(fields["ticket"], None)) is not None:
            self._arrived.append((number, fields))
            if fields["start_us"]:
                # No kernel starts before it is queued, so the one that waited least comes closest.
                offset = fields["queued_ns"] - fields["start_us"] * 1000
                self._offsets[fields["device"]] = max(offset, self._offsets.get(fields["device"], offset))

    def take(self) -> list[tuple[int, int, int]]:
        """The number, start and duration of each launch timed since the last call."""
        timings = []
        for number, fields in self._arrived:
            device, stream, start = fields["device"], fields["stream"], fields["queued_ns"]
            if fields["start_us"]:
                start = fields["start_us"] * 1000 + self._offsets[device]
            # Starts are whole microseconds, which must not make neighbours overlap.
            start = max(start, self._stream_ends.get(stream, 0))
            self._stream_ends[stream] = start + fields["duration_ns"]
            timings.append((number, start, fields["duration_ns"]))
        self._arrived = []
        return timings
