"""Matches the recorder's timings to their launches, and puts them on the host's clock."""

from msdump._mirror.fields import Fields

# A time that never comes must not keep its launch in memory.
_MAX_AWAITED = 1 << 16


class KernelTimes:
    """Of one process."""

    def __init__(self) -> None:
        # By ticket: the launch's number and stream.
        self._awaited: dict[int, tuple[int, int]] = {}
        self._arrived: list[tuple[int, int, Fields]] = []
        # By device: what turns its clock into Unix time.
        self._offsets: dict[int, int] = {}
        self._stream_ends: dict[tuple[int, int], int] = {}

    def await_time(self, ticket: int, number: int, stream: int) -> None:
        self._awaited[ticket] = (number, stream)
        if len(self._awaited) > _MAX_AWAITED:
            del self._awaited[next(iter(self._awaited))]

    def note_time(self, fields: Fields) -> None:
        if launch := self._awaited.pop(fields["ticket"], None):
            self._arrived.append((*launch, fields))
            if fields["start_us"]:
                # No kernel starts before it is queued, so the one that waited least comes closest.
                offset = fields["queued_ns"] - fields["start_us"] * 1000
                self._offsets[fields["device"]] = max(offset, self._offsets.get(fields["device"], offset))

    def take(self) -> list[tuple[int, int, int]]:
        """The number, start and duration of each launch timed since the last call."""
        timings = []
        for number, stream, fields in self._arrived:
            device, start = fields["device"], fields["queued_ns"]
            if fields["start_us"]:
                start = fields["start_us"] * 1000 + self._offsets[device]
            # Starts are whole microseconds, which must not make neighbours overlap.
            start = max(start, self._stream_ends.get((device, stream), 0))
            self._stream_ends[device, stream] = start + fields["duration_ns"]
            timings.append((number, start, fields["duration_ns"]))
        self._arrived = []
        return timings
