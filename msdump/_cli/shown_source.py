"""What `show` says of a launch's source."""

from dataclasses import dataclass
from pathlib import Path

from msdump._cli.source_options import GivenSource
from msdump._cli.terminal import one_line, say
from msdump._errors import CannotReplay
from msdump._sources.found import Match
from msdump._store.launch import StoredLaunch


@dataclass(frozen=True)
class ShownSource:
    path: str | None
    is_python: bool
    # None if the user named the file.
    match: Match | None

    def __str__(self) -> str:
        remark = " (Python: replay it with --model)" if self.is_python else f" (by {self.match})"
        return (self.path or "not in its package") + remark * bool(self.is_python or (self.path and self.match))


def shown_source(
    launch: StoredLaunch, given: GivenSource | None, checkouts: tuple[Path, ...]
) -> tuple[StoredLaunch, ShownSource | None]:
    """Searches only if a checkout is given. The launch may then get names for its tiling's fields."""
    stored = launch.record.source
    shown = ShownSource(stored.path, stored.is_python, "hash") if stored else None
    if not (given or checkouts):
        return launch, shown
    # Loading the compiler driver would slow every `show`.
    from msdump._replay.kernel_choice import Source
    from msdump._replay.source_search import check_checkouts
    from msdump._replay.source_setup import prepare_found

    check_checkouts(checkouts)
    if given:
        return given.named([launch], checkouts)[0], ShownSource(str(given.path), False, None)
    try:
        found = prepare_found(launch, None, Source(Path()), checkouts, trust=False)
    except CannotReplay as error:
        say(f"warning: {one_line(str(error).splitlines()[-1])}")
        return launch, shown
    assert found.match is not None
    return found.launch, ShownSource(str(found.source.path), False, found.match)
