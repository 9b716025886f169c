"""`msdump sim cc`: builds Ascend C into an object that the simulated runtime loads."""

import contextlib
import hashlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from msdump._build import core_types, tiling_keys, toolchain, trust
from msdump._build.argument_types import type_macros
from msdump._build.device_build import build_image
from msdump._build.entries import Entry, counterpart, entries_for, require_entries
from msdump._build.exports import Export, Part, workspace_parameter
from msdump._build.host_build import compile_to_assembly
from msdump._build.mangling import Instance, parse_instance
from msdump._build.overloads import choose_overload
from msdump._build.preprocessing import preprocess
from msdump._build.tiling_types import TilingOrigin
from msdump._build.unit import Unit
from msdump._errors import MsdumpError
from msdump._kernel.names import operator_of

_IDENTIFIER = re.compile(r"(?!\d)\w+")


@dataclass(frozen=True)
class Options:
    # NAME or NAME=VALUE
    defines: Sequence[str] = ()
    include_dirs: Sequence[Path] = ()
    # Builds as the operator framework does. `Op` or `Op_<md5>`.
    operator: str | None = None
    # By default, all that the source has code for.
    tiling_keys: Sequence[int] = ()
    # Each is [NAME=]ENTRY[<ARGUMENTS>]. By default, all.
    entries: Sequence[str] = ()
    tiling: TilingOrigin = field(default_factory=TilingOrigin)
    # The device compiler's option. It changes no code here, and is kept in the object for replay's checks.
    auto_sync: bool = True
    # For the host's side of a program.
    host_flags: Sequence[str] = ()
    tells_names: bool = True

    @property
    def sync_turned_off_by(self) -> str | None:
        return None if self.auto_sync else "the option --cce-auto-sync=off in the object's build"


def compile_kernel(
    source: Path,
    output: Path,
    *,
    defines: Sequence[str] = (),
    include_dirs: Sequence[Path] = (),
    trusted: bool = True,
) -> list[str]:
    """Build `source` into `output` and return the names of its entries.

    The object stands for device code, so it does not name its parameters.
    With `trusted`, replay will run the result without asking.
    """
    parts = compile_kernels([source], output, Options(defines, include_dirs, tells_names=False), trusted=trusted)
    return [export.name for part in parts for export in part.exports]


def compile_kernels(sources: Sequence[Path], output: Path, options: Options, *, trusted: bool = True) -> list[Part]:
    check_paths(sources, output)

    def build() -> tuple[list[Part], bytes]:
        parts = [part for source in sources for part in _parts_of(source, options)]
        names = [export.name for part in parts for export in part.exports]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise MsdumpError(f"more than one entry would be called {repeated[0]}: give each its own name")
        return parts, build_image(parts, options.tiling, options.sync_turned_off_by)

    parts, image = toolchain.with_either_compiler(build)
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        built = Path(scratch, "kernel.so")
        built.write_bytes(image)
        install(built, output)
    if trusted:
        vouch_for(image)
    return parts


def _parts_of(source: Path, options: Options) -> list[Part]:
    """Which functions the object gets, and from which text."""
    unit = preprocess(source, options.defines, options.include_dirs, tolerant=True)
    if macros := type_macros(unit, options.defines, {}, {}):
        options = replace(options, defines=[*options.defines, *macros])
        unit = preprocess(source, options.defines, options.include_dirs, tolerant=True)
    exports = list(_exports(unit, options))
    if not exports:
        raise unit.error or MsdumpError(
            f"every entry of {source} is a template that is never instantiated: name an instance, for example --entry "
            f"'{require_entries(unit)[0].name}<half>'"
        )
    if exports[0].key is None or not (tiling_keys.needs_constant_key(unit) or core_types.depends_on_key(unit)):
        if unit.error:
            raise unit.error
        return [Part(unit, exports, reader_of(source, options))]
    parts = []
    for key in dict.fromkeys(export.key for export in exports):
        read_with = reader_of(source, replace(options, defines=[f"TILING_KEY_VAR={key}ULL", *options.defines]))
        keyed = read_with([])
        require_entries(keyed)
        entries = [(each, counterpart(each.entry, keyed)) for each in exports if each.key == key]
        if chosen := [replace(each, entry=entry) for each, entry in entries if entry]:
            parts.append(Part(keyed, chosen, read_with))
    return parts


def reader_of(source: Path, options: Options) -> Callable[[Sequence[str]], Unit]:
    return lambda macros: preprocess(source, [*macros, *options.defines], options.include_dirs)


def named_entry(unit: Unit, text: str) -> tuple[Entry, Instance]:
    entries, instance = require_entries(unit), parse_instance(text)
    if instance is None:
        raise MsdumpError(f"{text!r} is not an entry: write a name, or an instance such as 'add<half, 8>'")
    found = entries_for(instance.entry, entries)
    if len({entry.name for entry in found}) != 1:
        raise MsdumpError(f"{unit.source} has no entry {instance.entry}: it has {', '.join(e.name for e in entries)}")
    return choose_overload(unit, found, instance), instance


def vouch_for(image: bytes) -> None:
    # Replay will then ask for --trust, which is no reason to fail a build.
    with contextlib.suppress(OSError):
        trust.remember(image)


def check_source(source: Path) -> None:
    try:
        if not source.is_file():
            raise MsdumpError(f"{source} is not a file: give the path of the kernel's source")
    except OSError as error:
        raise MsdumpError(f"cannot use {error.filename}: {error.strerror}") from error


def check_paths(sources: Sequence[Path], output: Path) -> None:
    for source in sources:
        check_source(source)
        try:
            if output.exists() and not output.is_file():
                raise MsdumpError(f"{output} is not a regular file: give a file name for the output")
            if output.exists() and output.samefile(source):
                raise MsdumpError(f"the output would overwrite the source {source}: give it another name")
        except OSError as error:
            raise MsdumpError(f"cannot use {error.filename}: {error.strerror}") from error


def install(built: Path, output: Path) -> None:
    """Installs by renaming, because the old file must survive a full disk, and a process may have it loaded."""
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".msdump-cc-", dir=output.parent) as staging:
            Path(shutil.copy(built, staging)).replace(output)
    except OSError as error:
        raise MsdumpError(f"cannot write {output}: {error.strerror}; choose another output path") from error


def _exports(unit: Unit, options: Options) -> Iterator[Export]:
    templates = tiling_keys.template_keys(unit)
    for export in _functions(unit, options, bool(templates)):
        workspace = workspace_parameter(export.entry, options.defines, is_operator=bool(options.operator))
        export = replace(export, workspace=workspace, tells_names=options.tells_names)
        is_packed = bool(export.entry.template and not export.arguments)
        keys = options.tiling_keys or (templates.selected() if is_packed else tiling_keys.compared_keys(unit))
        if len(keys) > tiling_keys.MAX_KEYS:
            raise tiling_keys.too_many_keys(unit)
        if not (keys or options.operator or is_packed):
            yield export
            continue
        for key in dict.fromkeys(keys or [0]):
            arguments = templates.arguments(key) if is_packed else export.arguments
            if arguments is None:
                raise MsdumpError(f"ASCENDC_TPL_ARGS_DECL in {unit.source} cannot produce the tiling key {key}")
            yield replace(export, name=f"{export.name}_{key}", arguments=arguments, key=key)


def _functions(unit: Unit, options: Options, has_template_keys: bool) -> list[Export]:
    """Returns the functions to export, before each is repeated for every tiling key."""
    entries = require_entries(unit)
    exports = []
    for text in options.entries:
        name, _, wanted = text.rpartition("=")
        entry, instance = named_entry(unit, wanted)
        if name and not _IDENTIFIER.fullmatch(name):
            raise MsdumpError(f"{name!r} is not a valid entry name: use letters, digits and underscores")
        name = name or ("" if instance.arguments or entry.is_overloaded else entry.name)
        exports.append(Export(name, entry, instance.arguments, signature=instance.signature))
    exports = exports or [Export(entry.name, entry) for entry in entries]
    open_templates = [each for each in exports if each.entry.template and not (each.arguments or has_template_keys)]
    if options.operator:
        export = _as_operator(unit, exports, options)
        return [] if any(export.entry is each.entry for each in open_templates) else [export]

    # Only the host's side can tell the mangled names of these, and which instances there are.
    mangled = [each for each in exports if each in open_templates or not each.name or _is_open_overload(each)]
    if not mangled:
        return exports
    host = preprocess(unit.source, options.defines, options.include_dirs, host=True)
    uses = [f"auto msdump_use_{number} = {each.address};\n" for number, each in enumerate(mangled) if not each.name]
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        stubs = compile_to_assembly(host, (), Path(scratch, "host.s"), "".join(uses))
    used = [(export, counterpart(export.entry, unit)) for _, export in stubs]
    wanted_entries = [each.entry for each in mangled]
    found = [replace(export, entry=entry) for export, entry in used if entry and entry in wanted_entries]
    return [each for each in exports if each not in mangled] + found


def _is_open_overload(export: Export) -> bool:
    is_chosen = export.signature or export.arguments or export.name != export.entry.name
    return export.entry.is_overloaded and not is_chosen


def _as_operator(unit: Unit, exports: Sequence[Export], options: Options) -> Export:
    name = options.operator or ""
    if not _IDENTIFIER.fullmatch(name):
        raise MsdumpError(f"{name!r} is not a valid operator name: write a name such as AddCustom")
    if operator_of(name) is None:
        # Each build of an operator has its own hash.
        name += "_" + hashlib.md5(" ".join(options.defines).encode(errors="replace"), usedforsecurity=False).hexdigest()
    entries = entries_for(name, [export.entry for export in exports])
    exports = [export for export in exports if export.entry in entries] or exports
    if len(exports) != 1:
        raise MsdumpError(f"{unit.source} has several entries that could be {options.operator}: choose with --entry")
    return replace(exports[0], name=name)
