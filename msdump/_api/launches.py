"""`capture.launches`, and the launches that a filter leaves of it."""

import operator as operators
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, overload

from msdump._api.launch import Launch
from msdump._config.values import key_ranges
from msdump._errors import MsdumpError
from msdump._store.capture import StoredCapture
from msdump._store.filters import LaunchFilter
from msdump._store.launch import StoredLaunch
from msdump._text import on_one_line

Globs = str | Iterable[str] | None
Numbers = int | Iterable[int] | None

_Test = Callable[[StoredLaunch], bool]

_MAX_SHOWN = 5


class Launches(Sequence[Launch]):
    """Launches in the order in which they were made. Each one is read from the capture only when it is needed."""

    def __init__(self, capture: StoredCapture, tests: Sequence[_Test] = ()) -> None:
        self._capture = capture
        self._tests = tests
        self._stored: Sequence[StoredLaunch] = _Matches(capture, tests) if tests else capture.launches

    def __repr__(self) -> str:
        try:
            first = list(islice(self._stored, _MAX_SHOWN + 1))
        except MsdumpError as error:
            return f"<Launches: {on_one_line(str(error))}>"
        shown = [on_one_line(f"{launch.id} {launch.kernel_name}") for launch in first[:_MAX_SHOWN]]
        return f"<Launches: {', '.join(shown + ['...'] * (len(first) > _MAX_SHOWN)) or 'none'}>"

    def __len__(self) -> int:
        return len(self._stored)

    def __bool__(self) -> bool:
        return bool(self._stored)

    def __iter__(self) -> Iterator[Launch]:
        return map(Launch, self._stored)

    def __reversed__(self) -> Iterator[Launch]:
        return map(Launch, reversed(self._stored))

    @overload
    def __getitem__(self, index: int) -> Launch: ...
    @overload
    def __getitem__(self, index: slice) -> list[Launch]: ...
    def __getitem__(self, index: int | slice) -> Launch | list[Launch]:
        return list(map(Launch, self._stored[index])) if isinstance(index, slice) else Launch(self._stored[index])

    def filter(
        self,
        *,
        kernel: Globs = None,
        operator: Globs = None,
        tiling_key: Numbers | str = None,
        device: Numbers = None,
        rank: Numbers = None,
        stream: Numbers = None,
        process: Numbers = None,
        dumped: bool | None = None,
        failed: bool | None = None,
        **others: object,
    ) -> "Launches":
        """The launches that pass every filter that is given. Each filter means the same as in `msdump ls`.

        A list allows any of its values. `kernel` and `operator` take patterns such as "MatMul*".
        """
        _refuse(others)
        wanted: dict[str, Any] = {
            "kernels": _globs("kernel", kernel),
            "operators": _globs("operator", operator),
            "tiling_keys": _key_ranges(tiling_key),
            "devices": _numbers("device", device),
            "ranks": _numbers("rank", rank),
            "streams": _numbers("stream", stream),
            "processes": _numbers("process", process),
        }
        given = {name: values for name, values in wanted.items() if values is not None}
        # An empty list allows nothing, but an empty field of the filter allows all.
        tests: list[_Test] = [LaunchFilter(**given).passes if all(given.values()) else _nothing]
        for state, is_wanted in (("dumped", dumped), ("failed", failed)):
            if is_wanted is not None:
                tests.append(_InState(self._capture, state, is_wanted))
        return Launches(self._capture, [*self._tests, *tests])


class _InState:
    def __init__(self, capture: StoredCapture, state: str, is_wanted: object) -> None:
        if is_wanted not in (True, False):
            raise MsdumpError(f"the filter {state} is {is_wanted!r}: give True or False")
        self._filter = LaunchFilter(states=[state], culprits=capture.culprits() if state == "failed" else ())
        self._is_wanted = bool(is_wanted)

    def __call__(self, launch: StoredLaunch) -> bool:
        return self._filter.passes(launch) == self._is_wanted


class _Matches(Sequence[StoredLaunch]):
    """It remembers only where the matches are, and looks no further than an index needs."""

    def __init__(self, capture: StoredCapture, tests: Sequence[_Test]) -> None:
        self._all = capture.launches
        self._tests = tests
        self._processes, self._numbers = array("q"), array("q")
        self._is_complete = False

    def __iter__(self) -> Iterator[StoredLaunch]:
        return filter(self._passes, self._all)

    def __reversed__(self) -> Iterator[StoredLaunch]:
        return filter(self._passes, reversed(self._all))

    def __len__(self) -> int:
        return self._find(None)

    def __bool__(self) -> bool:
        return self._find(1) > 0

    @overload
    def __getitem__(self, index: int) -> StoredLaunch: ...
    @overload
    def __getitem__(self, index: slice) -> list[StoredLaunch]: ...
    def __getitem__(self, index: int | slice) -> StoredLaunch | list[StoredLaunch]:
        if isinstance(index, slice):
            is_forward = min(index.start or 0, index.stop or 0, index.step or 0) >= 0
            return self._at(range(self._find(index.stop if is_forward else None))[index])
        count = self._find(index + 1 if index >= 0 else None)
        if not -count <= index < count:
            raise IndexError(f"there is no launch [{index}]: the filter matches {count}")
        return self._at([index])[0]

    def _passes(self, launch: StoredLaunch) -> bool:
        return all(test(launch) for test in self._tests)

    def _at(self, positions: Iterable[int]) -> list[StoredLaunch]:
        return list(self._all.at(((self._processes[each], self._numbers[each]) for each in positions), None))

    def _find(self, wanted: int | None) -> int:
        """Returns how many matches are known. That is at least `wanted`, or all that there are."""
        if not self._is_complete and (wanted is None or wanted > len(self._numbers)):
            # A search starts again, since a paused one would keep files open. Doubling keeps a loop over indexes fast.
            limit = wanted and max(wanted, 2 * len(self._numbers))
            processes, numbers = array("q"), array("q")
            for launch in islice(self, limit):
                processes.append(launch.process_number)
                numbers.append(launch.head.number)
            self._processes, self._numbers, self._is_complete = processes, numbers, len(numbers) != limit
        return len(self._numbers)


def _nothing(_launch: StoredLaunch) -> bool:
    return False


def _refuse(unknown: Iterable[str]) -> None:
    for name in unknown:
        if name == "scope":
            raise MsdumpError(
                "a capture does not store the names of scopes: choose a scope when you capture, with "
                "`msdump run --scope GLOB`, and then use filter(dumped=True)"
            )
        raise TypeError(f"filter() got an unexpected keyword argument {name!r}")


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]


def _globs(name: str, given: Globs) -> list[str] | None:
    if given is None:
        return None
    globs = _listed(given)
    if not all(isinstance(each, str) for each in globs):
        raise MsdumpError(f'the filter {name} is {given!r}: give a pattern such as "Add*", or a list of patterns')
    return globs


def _numbers(name: str, given: Numbers) -> set[int] | None:
    try:
        return None if given is None else set(map(operators.index, _listed(given)))
    except TypeError:
        raise MsdumpError(f"the filter {name} is {given!r}: give a whole number, or a list of them") from None


def _key_ranges(given: Numbers | str) -> list[tuple[int, int]] | None:
    if not isinstance(given, str):
        keys = _numbers("tiling_key", given)
        return None if keys is None else [(key, key) for key in keys]
    try:
        return key_ranges(given)
    except ValueError as error:
        raise MsdumpError(str(error)) from error
