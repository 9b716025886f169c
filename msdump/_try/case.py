"""What a user writes: cases, and the ranges of their sizes."""

import contextlib
import inspect
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeVar

import numpy as np

from msdump._errors import MsdumpError
from msdump._replay.changes import MAX_BLOCKS
from msdump._replay.model import described_error
from msdump._replay.options import ReplayOptions
from msdump._store.torch_tensors import as_array

MAX_RANGES = 16
_MAX_SIZE = 1 << 40
_RANGES_ATTRIBUTE = "msdump_sizes"
_RNG = "rng"

_Function = TypeVar("_Function", bound=Callable[..., Any])
Ranges = Mapping[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Case:
    """One launch of a kernel, and the result that it must give.

    `inputs` and `expect` use the names of the operator's inputs and outputs, or else of the kernel's parameters.
    An expected array also gives its output's shape and type. The masked elements of a masked array are not compared.
    `outputs` gives arrays for their shape and type only. An output that is also in `inputs` starts with those values.
    The operator's own tiling function runs, unless the case gives `tiling`, `blocks`, `key` or `workspace`.
    """

    inputs: Mapping[str, Any]
    expect: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    outputs: Mapping[str, Any] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    tiling: bytes | Mapping[str, Any] | np.generic | np.ndarray[Any, Any] | None = None
    blocks: int | None = None
    key: int | None = None
    workspace: int | None = None
    entry: str | None = None
    rtol: float | None = None
    atol: float | None = None

    def __post_init__(self) -> None:
        for name in ("inputs", "expect", "outputs", "attributes"):
            given = getattr(self, name)
            if not (isinstance(given, Mapping) and all(isinstance(key, str) for key in given)):
                raise MsdumpError(f'`{name}` of a Case must be a dict with names as its keys, such as {{"x": x}}')
            object.__setattr__(self, name, {key: _without_torch(value) for key, value in given.items()})
        for name, least, most in (("blocks", 1, MAX_BLOCKS), ("key", 0, (1 << 64) - 1), ("workspace", 0, _MAX_SIZE)):
            number = getattr(self, name)
            if number is not None and not (isinstance(number, int | np.integer) and least <= int(number) <= most):
                raise MsdumpError(f"`{name}` of a Case is {number!r}: give a whole number from {least} to {most}")
        if lacking := [name for name, value in self.expect.items() if value is None]:
            raise MsdumpError(
                f"the Case expects None for {lacking[0]}: check that your reference returns an array. "
                "For an output that is a null pointer, give None in `inputs`"
            )
        if not isinstance(self.entry, str | None):
            raise MsdumpError(f'`entry` of a Case is {self.entry!r}: give a name such as "add<half>"')
        ReplayOptions(rtol=self.rtol, atol=self.atol).check()


def _without_torch(value: Any) -> Any:
    return [as_array(each) for each in value] if isinstance(value, list | tuple) else as_array(value)


def sizes(**ranges: Sequence[Any]) -> Callable[[_Function], _Function]:
    """Marks a function of cases for a search. The function is called with one value for each keyword.

    msdump searches a `range` for the sizes at which kernels often break. A list or a tuple gives plain choices.
    """
    if not 1 <= len(ranges) <= MAX_RANGES:
        raise MsdumpError(f"sizes() takes from 1 to {MAX_RANGES} keywords, as in sizes(rows=range(1, 100))")
    for name, values in ranges.items():
        if not isinstance(values, range | list | tuple) or not values:
            raise MsdumpError(f"{name} in sizes() must be a range or a list with some values, such as range(1, 100)")
        if isinstance(values, range) and (values.step < 0 or max(-values.start, values.stop) > _MAX_SIZE):
            raise MsdumpError(f"the range of {name} in sizes() must count upwards, and must stay within {_MAX_SIZE}")

    def marked(function: _Function) -> _Function:
        setattr(function, _RANGES_ATTRIBUTE, ranges)
        return function

    return marked


Cases = Case | Iterable[Case] | Callable[..., Case | Iterable[Case] | None]


def is_tiled_by_hand(case: Case) -> bool:
    return any(each is not None for each in (case.tiling, case.blocks, case.key, case.workspace))


def sizes_text(chosen: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value_text(value)}" for name, value in chosen.items())


def value_text(value: object) -> str:
    """A type such as np.float16 is called by its name."""
    return str(getattr(value, "__name__", value))


class CaseSource:
    """Gives the same cases whenever it is asked for the same sizes."""

    def __init__(self, cases: Cases, seed: int) -> None:
        self.ranges: Ranges = getattr(cases, _RANGES_ATTRIBUTE, {})
        self._function = cases if callable(cases) else lambda: cases
        self._seed = seed
        signature = inspect.signature(self._function)
        self._takes_rng = _RNG in signature.parameters and _RNG not in self.ranges
        try:
            signature.bind(**self.ranges, **({_RNG: None} if self._takes_rng else {}))
        except TypeError as error:
            raise MsdumpError(
                f"the function of cases cannot be called ({error}). Give a range for each of its parameters, "
                "as in @sizes(rows=range(1, 100))"
            ) from error

    def cases_at(self, chosen: Mapping[str, Any]) -> Iterator[Case]:
        more = {_RNG: np.random.default_rng(self._seed)} if self._takes_rng else {}
        with self._running_users_code(chosen, 0):
            made: Any = self._function(**chosen, **more)
        if not isinstance(made, Iterable) or isinstance(made, Mapping):
            made = [] if made is None else [made]
        remaining = iter(made)
        for step in itertools.count(1):
            with self._running_users_code(chosen, step):
                following = list(itertools.islice(remaining, 1))
            if not following:
                return
            if not isinstance(case := following[0], Case):
                raise MsdumpError(f"the function of cases gave a {type(case).__name__}: yield msdump.testing.Case(...)")
            yield case

    @contextlib.contextmanager
    def _running_users_code(self, chosen: Mapping[str, Any], step: int) -> Iterator[None]:
        # The user's code may draw from NumPy's global generator, which the rest of a test suite shares.
        state = np.random.get_state()
        np.random.seed([self._seed, step])
        try:
            with contextlib.redirect_stdout(sys.stderr):
                yield
        except (Exception, SystemExit) as error:
            where = f" for {sizes_text(chosen)}" * bool(chosen)
            raise MsdumpError(f"the function of cases failed{where}: {described_error(error, __file__)}") from error
        finally:
            np.random.set_state(state)
