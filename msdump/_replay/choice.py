"""What a replay will run, and on which values. The user's own machine decides this, even if another one runs it."""

from dataclasses import dataclass
from pathlib import Path

from msdump._errors import CannotReplay, MsdumpError
from msdump._replay.changes import with_changes
from msdump._replay.kernel_choice import Source, obstacle_to_captured, with_installed_types
from msdump._replay.options import AnyPath, ReplayOptions
from msdump._replay.source_setup import Prepared, prepare_found, prepare_given, with_named_tiling
from msdump._sources.found import Match
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.launch import StoredLaunch


@dataclass(frozen=True)
class Choice:
    """With no source, binary or model, the captured binary runs. It is then known to be trusted."""

    # The changes that the user asked for are held in memory.
    launch: StoredLaunch
    is_changed: bool
    source: Source | None = None
    # What ties the source to the binary, if the user did not name the file.
    match: Match | None = None
    # The source of --against-source.
    rival: Source | None = None


def choose(given: StoredLaunch | ChangedLaunch, options: ReplayOptions) -> Choice:
    launch, is_changed = (given.launch, given.is_changed) if isinstance(given, ChangedLaunch) else (given, False)
    if not launch.dumped or launch.arg_block is None:
        raise CannotReplay(f"launch {launch.id} ({launch.kernel_name}) has no saved inputs to replay: {launch.reason}")
    trees = tuple(Path(folder).absolute() for folder in options.checkouts)
    build, launch = _build_for(launch, options, trees)
    rival = source_at(options.against_source, options) if options.against_source else None
    rival = rival and with_installed_types(launch, prepare_given(launch, rival, trees).source)
    if not (build or rival) and (options.include_dirs or options.defines or (options.entry and options.binary is None)):
        raise MsdumpError("-I and -D need --source, and --entry needs --source or --binary")
    runs_captured = not build and options.binary is None and options.model is None
    if runs_captured and (obstacle := obstacle_to_captured(launch, options.engine, options.trust)):
        raise CannotReplay(obstacle)
    launch = build.launch if build else launch
    source = with_installed_types(launch, build.source) if build else None
    if options.changes:
        launch, is_changed = with_changes(launch, options.changes), True
    return Choice(launch, is_changed, source, build.match if build else None, rival)


def source_at(path: AnyPath, options: ReplayOptions) -> Source:
    include_dirs = tuple(map(Path, options.include_dirs))
    return Source(Path(path), include_dirs, tuple(options.defines), options.entry, for_debugger=options.debug)


def _build_for(
    launch: StoredLaunch, options: ReplayOptions, trees: tuple[Path, ...]
) -> tuple[Prepared | None, StoredLaunch]:
    """Without a build, the source trees may still name the fields of the launch's tiling."""
    path, may_build = options.source, options.binary is None and options.engine == "sim"
    if path is None and may_build and launch.signature:
        path = launch.signature.source
    if path is not None:
        return prepare_given(launch, source_at(path, options), trees), launch
    if not may_build or options.model is not None:
        return None, with_named_tiling(launch, trees) if trees else launch
    if (obstacle := obstacle_to_captured(launch, options.engine, options.trust)) or trees:
        return prepare_found(launch, obstacle, source_at("", options), trees, options.trust), launch
    return None, launch
