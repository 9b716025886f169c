"""Records which launches a reader lost when it skipped damaged data."""

from dataclasses import dataclass, field

MAX_PROBLEMS = 1000
_MAX_NAMED = 8
_OTHERS = f"there is more damage, but only the first {MAX_PROBLEMS} problems are listed"


@dataclass
class Loss:
    problem: str
    # Of launches. Damage to a file that no launch needs costs none.
    count: int = 0
    # The ids of the first few.
    launches: list[str] = field(default_factory=list)


class Losses:
    """Its size is bounded, however much is lost."""

    def __init__(self) -> None:
        self.count = 0
        self._by_problem: dict[str, Loss] = {}

    def __bool__(self) -> bool:
        return bool(self._by_problem)

    @property
    def all(self) -> list[Loss]:
        return list(self._by_problem.values())

    def add_launch(self, problem: str, launch_id: str) -> None:
        loss = self._loss_for(problem)
        loss.launches += [launch_id] * (len(loss.launches) < _MAX_NAMED)
        loss.count += 1
        self.count += 1

    def _loss_for(self, problem: str) -> Loss:
        if problem not in self._by_problem and len(self._by_problem) >= MAX_PROBLEMS:
            problem = _OTHERS
        return self._by_problem.setdefault(problem, Loss(problem))

    def add(self, problem: str, process: int = 0, numbers: range = range(0), *, prefix: str = "") -> None:
        """`prefix` goes before each number."""
        loss = self._loss_for(problem)
        loss.launches += [f"{process}:{prefix}{number}" for number in numbers[: _MAX_NAMED - len(loss.launches)]]
        loss.count += len(numbers)
        self.count += len(numbers)
