"""Gives an operator's source what CANN's build would give it: its entry, macros, neighbours and tiling struct."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from msdump._arguments.signature import Signature, TilingSpec
from msdump._build.tiling_types import TilingOrigin
from msdump._errors import CannotReplay
from msdump._kernel.names import binary_names_of, tiling_key_of
from msdump._kernel.order import ordered_slots
from msdump._reasons import sentence
from msdump._replay.kernel_choice import Source
from msdump._replay.source_search import NoSource, checkouts_at, find_source
from msdump._sources.found import Match, OperatorSource, text_of
from msdump._sources.tiling_structs import TilingStruct, tiling_structs
from msdump._store.launch import StoredLaunch

# Each takes a run of the compiler.
_MAX_CANDIDATES = 4
_MODES = ("high_performance", "high_precision")


@dataclass(frozen=True)
class Prepared:
    # With its tiling's fields named, where the source tells them.
    launch: StoredLaunch
    source: Source
    # None if the user named the file.
    match: Match | None = None


def prepare_found(
    launch: StoredLaunch, obstacle: str | None, given: Source, checkouts: tuple[Path, ...], trust: bool
) -> Prepared:
    """`obstacle` says why the captured binary cannot run. The path in `given` is replaced."""
    try:
        found = find_source(launch, checkouts, trust)
    except NoSource as error:
        lead = obstacle or f"--checkout asks for the source of {launch.kernel_name}"
        raise CannotReplay(f"{lead}. msdump found no source to use, because {error}") from error
    assert found.path is not None
    given = replace(given, path=found.path)
    return Prepared(*_set_up(launch, found, given, checkouts, is_chosen=False), found.match)


def prepare_given(launch: StoredLaunch, given: Source, checkouts: tuple[Path, ...]) -> Prepared:
    """A file that the user names, such as an edited copy, is built as the operator's own file would be."""
    if not checkouts:
        return Prepared(launch, given)
    try:
        found = find_source(launch, checkouts, trust=False)
    except CannotReplay:
        found = OperatorSource(given.path, "operator", launch.operator)
    return Prepared(*_set_up(launch, found, given, checkouts, is_chosen=True))


def with_named_tiling(launch: StoredLaunch, checkouts: tuple[Path, ...]) -> StoredLaunch:
    """Names the tiling's fields for a command that builds nothing. If no source is found, the launch is unchanged."""
    with suppress(CannotReplay):
        return prepare_found(launch, None, Source(Path()), checkouts, trust=False).launch
    return launch


def _set_up(
    launch: StoredLaunch, found: OperatorSource, given: Source, checkouts: tuple[Path, ...], *, is_chosen: bool
) -> tuple[StoredLaunch, Source]:
    trees = checkouts_at(checkouts)
    path = given.path.absolute()
    overruled = {define.partition("=")[0] for define in given.defines}
    defines = [
        each for each in (*_mode_macros(launch, found), *found.defines) if each.partition("=")[0] not in overruled
    ]
    dtypes, formats = _types_and_formats(found)
    source = replace(
        given,
        include_dirs=(*given.include_dirs, *found.include_dirs, *trees.include_dirs),
        defines=(*defines, *given.defines),
        operator=found.operator,
        interface=found.interface,
        dtypes=dtypes,
        formats=formats,
        # An installed source has its own neighbours, of its own version.
        neighbours={} if found.package and path.is_relative_to(found.package) else trees.neighbours(path),
        original=found.path,
        auto_sync=found.auto_sync,
    )
    if launch.signature and launch.signature.tiling:
        return launch, source

    key = tiling_key_of(launch.kernel) if launch.tiling_key is None else launch.tiling_key
    structs = tiling_structs(path, found.operator, key, source.neighbours, trees.nearest_first(path))
    layout = launch.stored_layout()
    if registered := structs.registered:
        spec = None if layout else _spec_of(registered, source.include_dirs)
        origin = TilingOrigin(registered.header, registered.name, source.include_dirs, spec.layout if spec else layout)
        source = replace(source, tiling=origin)
    if layout or launch.tiling is None or len(structs.candidates) > _MAX_CANDIDATES:
        return launch, source

    specs = [_spec_of(each, source.include_dirs) for each in structs.candidates]
    problems = {spec: spec.disagreement(launch.tiling.raw) for spec in specs if spec}
    fitting = [spec for spec, problem in problems.items() if problem is None]
    if len(fitting) == 1 and all(specs):
        signature = replace(launch.signature or Signature(), tiling=fitting[0])
        return launch.with_record(launch.record, launch.blobs, signature), source
    # The size of tiling in device memory may be a guess.
    is_exact = all(arg.kind == "placeholder" for arg in launch.args if arg.role == "tiling")
    if problems and structs.is_certain and is_exact and launch.tiling.source != "guess" and not is_chosen:
        [(wrong, problem)] = problems.items()
        assert problem is not None
        raise CannotReplay(
            f"{wrong.header} is not the version that launch {launch.id} ran with: {sentence(problem)}. Check out that "
            f"version, or replay anyway with --source {given.path}"
        )
    return launch, source


def _mode_macros(launch: StoredLaunch, found: OperatorSource) -> list[str]:
    name = binary_names_of(launch.kernel)[0] if launch.kernel else ""
    macros = [f"{mode.upper()}=1" for mode in _MODES if name.endswith(f"_{mode}")]
    is_deterministic = found.variant is not None and found.variant.interface.deterministic == "true"
    return [*macros, f"DETERMINISTIC_MODE={is_deterministic:d}"]


def _types_and_formats(found: OperatorSource) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the types and formats that the binary was built for. An absent tensor has them too."""
    dtypes: dict[str, str] = {}
    formats: dict[str, str] = {}
    for slot in ordered_slots(found.variant, None, sync_slot=False) if found.variant else ():
        if slot.name and slot.dtype:
            # An output may be named like an input.
            name = f"{slot.name}_ref" if slot.name in dtypes else slot.name
            dtypes[name] = slot.dtype
            formats |= {name: slot.format} if slot.format else {}
    return dtypes, formats


def _spec_of(struct: TilingStruct, include_dirs: tuple[Path, ...]) -> TilingSpec | None:
    return _compiled(struct, include_dirs, text_of(struct.header))


@lru_cache(maxsize=32)
def _compiled(struct: TilingStruct, include_dirs: tuple[Path, ...], _text: str) -> TilingSpec | None:
    """None if the header does not compile. Its text is part of the key, because the user may edit it."""
    try:
        return TilingSpec(struct.header, struct.name, include_dirs)
    except ValueError:
        return None
