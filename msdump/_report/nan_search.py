"""Finds the first NaN of a capture, and counts the earlier launches that could hide an earlier one."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from msdump import _reasons as reasons
from msdump._report.nan_sightings import Sighter, Sighting, birth_note, has_values, untyped_tensors
from msdump._store.gaps import Gap, has_run
from msdump._store.launch import StoredLaunch

# A mask of -inf comes long before the NaN that the user is looking for, so one "first" is not enough. These are the
# first launch with NaN or infinity, the first that made one, the first with NaN, and the first that may have had one.
Role = Literal["any", "birth", "nan", "possible"]
# Why a launch may have had NaN or infinity that the capture does not show.
Blindness = Literal["unsaved", "untriggered", "possible", "untyped", "no-outputs", "gaps"]


@dataclass(frozen=True)
class Milestone:
    sighting: Sighting
    # Of the earlier launches of its process.
    blind: Counter[Blindness]


def tensor_gaps(launch: StoredLaunch) -> list[Gap]:
    """Returns the gaps that could hide a NaN. Tiling and workspaces are not checked."""
    return [gap for gap in launch.gaps if gap.arg is None or launch.args[gap.arg].role is None]


class NanSearch:
    """It is given the launches of each process in their order."""

    def __init__(self) -> None:
        self.sighter = Sighter()
        # How many launches had values to check, and how many of them could be checked whole.
        self.with_values = self.checked = 0
        # The runs in which `--nan` chose a launch.
        self.hunts: set[str] = set()
        self._firsts: defaultdict[int, dict[Role, Milestone]] = defaultdict(dict)
        # By process: the times of the launches with each kind of blindness.
        self._blind: defaultdict[int, dict[Blindness, array[int]]] = defaultdict(dict)

    def look_at(self, launch: StoredLaunch) -> tuple[Sighting | None, bool]:
        """Also returns whether the launch may turn out to be a milestone."""
        if not has_run(launch.head):
            return None, False
        if not has_values(launch):
            is_untriggered = reasons.has_code(launch.head.reason or "", reasons.NOT_TRIGGERED)
            self._note(launch, "untriggered" if is_untriggered else "unsaved")
            return None, False
        self.with_values += 1
        if birth_note(launch):
            self.hunts.add(launch.process.run)
        sighting = self.sighter.sighting_in(launch)
        is_first = sighting is not None and self._take(sighting)
        if blindness := _blindness(launch, sighting):
            self._note(launch, blindness)
        else:
            self.checked += 1
        return sighting, is_first

    def milestones(self) -> dict[Role, Milestone]:
        """Returns the milestones, the earliest first. One launch may have several roles."""
        found: dict[Role, Milestone] = {}
        for firsts in self._firsts.values():
            for role, milestone in firsts.items():
                if role not in found or _order(milestone) < _order(found[role]):
                    found[role] = milestone
        if "any" in found:
            found.pop("possible", None)
        return dict(sorted(found.items(), key=lambda item: _order(item[1])))

    @property
    def firsts_of_each_process(self) -> list[str]:
        return [each.sighting.launch.id for firsts in self._firsts.values() for each in firsts.values()]

    def blind_before(self, milestone: Milestone | None) -> Counter[Blindness]:
        """Counts the launches that could hide an earlier NaN. With None, it counts in the whole capture."""
        counts = Counter(milestone.blind if milestone else ())
        launch = milestone.sighting.launch if milestone else None
        for process, kinds in self._blind.items():
            for kind, times in kinds.items():
                if launch is None:
                    counts[kind] += len(times)
                elif process != launch.process_number:
                    counts[kind] += sum(time <= launch.time_ns for time in times)
        return +counts

    def _take(self, sighting: Sighting) -> bool:
        process = sighting.launch.process_number
        roles: dict[Role, bool] = {
            "any": sighting.is_sure,
            "birth": sighting.is_birth,
            "nan": sighting.is_sure and sighting.has_nan,
            "possible": not sighting.is_sure,
        }
        new = [role for role, fits in roles.items() if fits and role not in self._firsts[process]]
        for role in new:
            blind = Counter({kind: len(times) for kind, times in self._blind[process].items()})
            self._firsts[process][role] = Milestone(sighting, blind)
        return bool(new)

    def _note(self, launch: StoredLaunch, blindness: Blindness) -> None:
        kinds = self._blind[launch.process_number]
        if blindness not in kinds:
            kinds[blindness] = array("Q")
        kinds[blindness].append(launch.time_ns % (1 << 64))


def _order(milestone: Milestone) -> tuple[int, int]:
    launch = milestone.sighting.launch
    return launch.time_ns, launch.head.number


def _blindness(launch: StoredLaunch, sighting: Sighting | None) -> Blindness | None:
    if sighting and not sighting.is_sure:
        return "possible"
    if untyped_tensors(launch):
        return "untyped"
    codes = {gap.code for gap in tensor_gaps(launch)}
    return "no-outputs" if "no-outputs" in codes else "gaps" if codes else None
