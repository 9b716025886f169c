"""What is left of --max-bytes, which all dumps of a run share."""

from collections import Counter
from dataclasses import replace

from msdump._config.settings import Select, Settings, Trigger
from msdump._format import CHUNK_BYTES
from msdump._mirror.binaries import Function
from msdump._record.recording import Recording

# A smaller launch of the same kernel may still fit, but not every launch should wait to find out.
MISFITS_BEFORE_GIVING_UP = 64
# A launch that had to be read before it was refused counts as this many.
_WEIGHT_OF_A_READ_MISFIT = 16
_SHARE_FOR_LONG_GUESSES = 1 / 4
_SHARE_FOR_REPEATS = 1 / 2
_SHARE_FOR_LONG_REPEATS = 1 / 16


def _takes_whatever_comes(settings: Settings) -> bool:
    """Whether the user has chosen neither the launches to dump nor a size limit. Exclusions are not such a choice."""
    select = replace(settings.select, exclude=(), devices=(), ranks=(), skip=0)
    return settings.dump.max_bytes is None and select == Select() and settings.trigger == Trigger()


class Budget:
    """The bytes that the run may still store. Only a Share changes it."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.promised = 0
        # Promised and stored.
        self.taken_by_repeats = 0
        self.dumped_kernels: set[str] = set()
        self.misfits: Counter[Function] = Counter()
        self._total = recording.settings.dump.budget
        self._limits_repeats = _takes_whatever_comes(recording.settings)

    @property
    def room(self) -> int:
        with self.recording.lock:
            return self._total - self.recording.run_stats.stored_bytes - self.promised

    @property
    def room_for_repeats(self) -> int:
        with self.recording.lock:
            return min(self.room, int(self._total * _SHARE_FOR_REPEATS) - self.taken_by_repeats)

    def allows_long_guesses(self, *, is_repeat: bool) -> bool:
        """The first launches save the full guessed sizes, because a shorter guess may end inside its tensor."""
        if is_repeat and self.taken_by_repeats >= self._total * _SHARE_FOR_LONG_REPEATS:
            return False
        return self.room > self._total * (1 - _SHARE_FOR_LONG_GUESSES)

    def share_of(self, function: Function) -> "Share":
        """A model's start-up repeats a few kernels, which must leave room for those that come later."""
        return Share(self, function, is_repeat=self._limits_repeats and function.name in self.dumped_kernels)

    def has_given_up_on(self, function: Function) -> bool:
        return self.misfits[function] >= MISFITS_BEFORE_GIVING_UP


class Share:
    """What one launch may use of the budget."""

    def __init__(self, budget: Budget, function: Function, *, is_repeat: bool) -> None:
        self._budget = budget
        self._recording = budget.recording
        self._function = function
        self._is_repeat = is_repeat

    @property
    def room(self) -> int:
        return self._budget.room_for_repeats if self._is_repeat else self._budget.room

    @property
    def allows_long_guesses(self) -> bool:
        return self._budget.allows_long_guesses(is_repeat=self._is_repeat)

    @property
    def is_spent(self) -> bool:
        """Whether less than one chunk is left.

        A launch that does not fit completely almost always adds at least that.
        """
        return self.room < CHUNK_BYTES

    def promise(self, size: int) -> bool:
        """Reserves that many bytes, if they are available."""
        with self._recording.lock:
            fits = size <= self.room or not size
            self._budget.promised += size * fits
            self._budget.taken_by_repeats += size * fits * self._is_repeat
            return fits

    def settle(self, promised: int, stored: int = 0) -> None:
        with self._recording.lock:
            self._budget.promised -= promised
            self._budget.taken_by_repeats += (stored - promised) * self._is_repeat
            self._recording.run_stats.stored_bytes += stored

    def note_dumped(self) -> None:
        with self._recording.lock:
            self._budget.dumped_kernels.add(self._function.name)

    def note_fit(self) -> None:
        with self._recording.lock:
            self._budget.misfits.pop(self._function, None)

    def note_misfit(self, size: int, *, was_read: bool) -> None:
        with self._recording.lock:
            run_stats, name = self._recording.run_stats, self._function.name
            if self._is_repeat and size <= self._budget.room:
                run_stats.limited_repeats = True
            else:
                run_stats.over_budget[name] = max(size, run_stats.over_budget.get(name, 0))
            self._budget.misfits[self._function] += _WEIGHT_OF_A_READ_MISFIT if was_read else 1
