"""What is left of --max-bytes, which all dumps of a run share."""

from collections import Counter

from msdump._format import CHUNK_BYTES
from msdump._mirror.binaries import Function
from msdump._record.recording import Recording

# A smaller launch of the same kernel may still fit, but not every launch should wait to find out.
MISFITS_BEFORE_GIVING_UP = 64
# A launch that had to be read before it was refused counts as this many.
_WEIGHT_OF_A_READ_MISFIT = 16
_SHARE_FOR_LONG_GUESSES = 1 / 4


class Budget:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._promised = 0
        self._misfits: Counter[Function] = Counter()

    @property
    def room(self) -> int:
        with self._recording.lock:
            return self._recording.settings.dump.max_bytes - self._recording.run_stats.stored_bytes - self._promised

    @property
    def is_spent(self) -> bool:
        """A launch that is too large to fit whole would hardly add less than one chunk."""
        return self.room < CHUNK_BYTES

    @property
    def allows_long_guesses(self) -> bool:
        """The first launches get whole guesses, since a short one may end inside its tensor."""
        return self.room > self._recording.settings.dump.max_bytes * (1 - _SHARE_FOR_LONG_GUESSES)

    def promise(self, size: int) -> bool:
        """Sets so many bytes aside, if they are there."""
        with self._recording.lock:
            fits = size <= self.room or not size
            self._promised += size * fits
            return fits

    def settle(self, promised: int, stored: int = 0) -> None:
        with self._recording.lock:
            self._promised -= promised
            self._recording.run_stats.stored_bytes += stored

    def note_fit(self, function: Function) -> None:
        with self._recording.lock:
            self._misfits.pop(function, None)

    def note_misfit(self, function: Function, size: int, *, was_read: bool) -> None:
        with self._recording.lock:
            needs = self._recording.run_stats.over_budget
            needs[function.name] = max(size, needs.get(function.name, 0))
            self._misfits[function] += _WEIGHT_OF_A_READ_MISFIT if was_read else 1

    def has_given_up_on(self, function: Function) -> bool:
        return self._misfits[function] >= MISFITS_BEFORE_GIVING_UP
