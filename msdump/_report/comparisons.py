"""What the page needs of a comparison. Verdicts come from replay and `diff`; nothing in this package makes one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from msdump._replay.inside.chart import PipeChart
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Array
from msdump._store.launch import StoredLaunch

Progress = Callable[[str], None]

# What it is about, which chooses its style, and its text.
Line = tuple[str, str]

MAX_NOTICES = 8


@dataclass(frozen=True)
class Notice:
    """A paragraph at the top of the page."""

    text: str
    launch: str | None = None
    # They follow the text.
    lines: tuple[Line, ...] = ()


@dataclass(frozen=True)
class Standing:
    """What a comparison says of one launch."""

    text: str = ""
    # A word or two for the list of launches.
    label: str = ""
    # Whether the list and the timeline give it the colour of a difference.
    differs: bool = False
    # If there are any, the page shows these in place of the text.
    lines: tuple[Line, ...] = ()
    costs: str = ""


@dataclass(frozen=True)
class Errors:
    """Two versions of a tensor, in the form in which they were compared."""

    arg: StoredArgument
    title: str
    summary: str
    dtype: str | None
    shape: tuple[int, ...] | None
    nbytes: int
    batches: Callable[[], Iterable[tuple[Array, Array]]]
    # Relative, then absolute. With None, every changed bit counts.
    tolerance: tuple[float, float] | None = None
    # What to call the two versions.
    sides: tuple[str, str] = ("expected", "replayed")


class Comparison:
    """This base class stands for a report with no comparison."""

    def __init__(self) -> None:
        self.verdict = ""
        # False if the command would not have exited with 0, or had more than notes to add.
        self.is_clean = True
        self.has_errors = False
        self.summary = ""
        self.notices: list[Notice] = []
        self.warnings: list[str] = []
        # The launches whose tensors are most worth drawing, in that order.
        self.notable: list[str] = []

    def standing(self, launch: StoredLaunch) -> Standing:
        return Standing()

    def errors(self, launch: StoredLaunch) -> Iterator[Errors]:
        return iter(())

    def chart(self, launch: StoredLaunch) -> PipeChart | None:
        return None


def shortened(notices: list[Notice], advice: str) -> list[Notice]:
    rest = len(notices) - MAX_NOTICES
    return notices[:MAX_NOTICES] + [Notice(f"There are {rest:,} more. {advice}")] * (rest > 0)
