"""The code that a replay runs: the captured binary, or one built from source."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from msdump._build import core_types, tiling_keys, toolchain
from msdump._build.argument_types import type_macros
from msdump._build.auto_sync import turned_off_by
from msdump._build.compiler import check_source, named_entry
from msdump._build.device_build import build_image
from msdump._build.entries import Entry, entries_for, require_entries
from msdump._build.exports import Export, Part, workspace_parameter
from msdump._build.mangling import Instance, instance_of
from msdump._build.neighbours import preprocess_among
from msdump._build.overloads import choose_overload
from msdump._build.tiling_types import TilingOrigin
from msdump._build.trust import is_trusted
from msdump._build.unit import Unit
from msdump._errors import CannotReplay, MsdumpError
from msdump._kernel.catalog import Catalog
from msdump._kernel.elf import is_device_code, read_kernel_file
from msdump._kernel.metadata_files import installed_operators
from msdump._kernel.names import tiling_key_of, without_mix_suffix
from msdump._kernel.order import ordered_slots
from msdump._replay.engines import Engine
from msdump._replay.fit import check_fit
from msdump._replay.plan import Kernel
from msdump._sources.auto_sync import auto_sync_of
from msdump._sources.found import AutoSync, chip_family
from msdump._sources.wrappers import auto_sync_of_installed
from msdump._store.argument import StoredArgument
from msdump._store.launch import StoredLaunch

_ALTERNATIVES = "give the kernel's source with --source, or a NumPy function with --model"
# The chip that the simulator stands for, where a capture names none.
_USUAL_CHIP = "ascend910b"


@dataclass(frozen=True)
class Source:
    path: Path
    include_dirs: tuple[Path, ...] = ()
    # NAME or NAME=VALUE
    defines: tuple[str, ...] = ()
    # An entry, or an instance of a template one, where the captured name does not tell.
    entry: str | None = None
    for_debugger: bool = False
    # The rest is what the operator's package or source tree says about the build.
    operator: str | None = None
    interface: str | None = None
    dtypes: Mapping[str, str] = field(default_factory=dict)
    formats: Mapping[str, str] = field(default_factory=dict)
    neighbours: Mapping[str, Path] = field(default_factory=dict)
    tiling: TilingOrigin | None = None
    # The operator's own file, of which `path` may be an edited copy.
    original: Path | None = None
    auto_sync: AutoSync | None = None


def obstacle_to_captured(launch: StoredLaunch, engine: str, trust: bool) -> str | None:
    """Why the captured binary cannot run."""
    binary = launch.record.dump and launch.record.dump.binary
    if not binary:
        return f"launch {launch.id} was captured without its binary: {_ALTERNATIVES}"
    image = launch.blobs.read_all(binary.image)
    if is_device_code(image):
        if engine == "sim":
            return (
                f"{launch.kernel_name} is device code, which only an NPU can run: {_ALTERNATIVES}, or use --engine acl"
            )
    elif not (trust or is_trusted(image)):
        return (
            f"{launch.kernel_name} is native code that you did not build with `msdump sim cc`, and it would run with "
            f"your permissions: pass --trust if you trust the capture's author, or {_ALTERNATIVES}"
        )
    return None


def captured_kernel(launch: StoredLaunch, folder: Path) -> Kernel:
    """Call this only if `obstacle_to_captured` has found nothing."""
    binary = launch.record.dump and launch.record.dump.binary
    assert binary
    path = folder / "kernel.o"
    image = launch.blobs.read_all(binary.image)
    path.write_bytes(image)
    if binary.sidecar:
        path.with_suffix(".json").write_bytes(launch.blobs.read_all(binary.sidecar))
    return Kernel(str(path), binary.loader, binary.options, launch.kernel, auto_sync=not turned_off_by(image))


def kernel_from_source(
    launch: StoredLaunch, engine: Engine, folder: Path, source: Source, *, checks_fit: bool = True
) -> Kernel:
    """Without `checks_fit`, the launch's arguments need not fit the kernel's parameters."""
    if engine.name != "sim":
        raise MsdumpError("--source builds the kernel for the CPU, so it needs --engine sim")
    return toolchain.with_either_compiler(lambda: _build(launch, folder, source, checks_fit))


def _build(launch: StoredLaunch, folder: Path, source: Source, checks_fit: bool) -> Kernel:
    unit = first_reading(source)
    entry, instance = _choose_entry(launch, unit, source)
    key = tiling_key_of(launch.kernel) if launch.tiling_key is None else launch.tiling_key
    given_key = [define for define in source.defines if define.startswith("TILING_KEY_VAR=")]
    if given_key:
        key = _parse_key(given_key[-1].partition("=")[2])
    is_operator = (source.operator or launch.operator) is not None

    dtypes, formats = _types_and_formats(launch, entry)
    macros = type_macros(unit, source.defines, {**dtypes, **source.dtypes}, {**formats, **source.formats})

    def read_with(more: Sequence[str], tolerant: bool = False) -> Unit:
        defines = [*more, *macros, *source.defines]
        return preprocess_among(source.neighbours, source.path, defines, source.include_dirs, tolerant=tolerant)

    # Which keys the source has code for may depend on the types.
    unit = read_with([], tolerant=True) if macros else unit
    is_constant = False
    if tiling_keys.tests_the_key(unit):
        _check_key(launch, unit, key, is_operator)
        is_constant = not given_key and (tiling_keys.needs_constant_key(unit) or core_types.depends_on_key(unit))
    if is_constant:
        macros.append(f"TILING_KEY_VAR={key}ULL")
        unit = read_with([])
    if unit.error:
        raise unit.error
    entry, instance = _choose_entry(launch, unit, source)
    arguments = instance.arguments
    if entry.template and not arguments:
        arguments = _template_arguments(launch, unit, entry, key, source)

    workspace = workspace_parameter(entry, source.defines, is_operator=is_operator)
    signature = instance.signature * entry.is_overloaded
    export = Export(entry.name, entry, arguments, key, workspace, signature, _captured_cores(launch))
    sync_turned_off_by = _sync_turned_off_by(launch, source, entry)
    parts, tiling = [Part(unit, [export], read_with)], tiling_origin(launch, source)
    image = build_image(parts, tiling, sync_turned_off_by, for_debugger=source.for_debugger)
    if checks_fit:
        check_fit(launch, entry, image)
    path = folder / "kernel.o"
    path.write_bytes(image)
    return Kernel(str(path), "file", [], export.name, auto_sync=not sync_turned_off_by)


def kernels_in_source(
    source: Source, kernels: Collection[str], operators: Mapping[str, str | None] | None = None
) -> Collection[str]:
    """Returns the capture's kernels that the source defines. If the capture has only one kernel, any name matches."""
    if len(kernels) == 1:
        return kernels
    unit = first_reading(source)
    entries = [named_entry(unit, source.entry)[0]] if source.entry else require_entries(unit)
    if matching := [kernel for kernel in kernels if _entries_named(kernel, (operators or {}).get(kernel), entries)[0]]:
        return matching
    names = ", ".join(entry.name for entry in entries)
    raise MsdumpError(f"no dumped kernel has the name of an entry in {source.path} ({names}): name a LAUNCH")


def stated_auto_sync(launch: StoredLaunch, source: Source, entry: Entry | None = None) -> AutoSync | None:
    """What the source's build files say of automatic synchronisation."""
    chip, operator = chip_family(launch.process.soc) or _USUAL_CHIP, source.operator or launch.operator
    setting = source.auto_sync
    for path in filter(None, (source.path, source.original)):
        # Only in an operator's folder does the entry's name matter, and finding it takes the compiler.
        if not (setting or entry or operator) and "op_kernel" in path.resolve().parts:
            entry, _ = _choose_entry(launch, first_reading(source), source)
        setting = setting or auto_sync_of(path, operator, entry.name if entry else None, chip)
        setting = setting or auto_sync_of_installed(path.absolute(), chip)
    return setting


def _sync_turned_off_by(launch: StoredLaunch, source: Source, entry: Entry) -> str | None:
    """If the source's build files do not mention the option, the captured object's setting is used."""
    if setting := stated_auto_sync(launch, source, entry):
        return None if setting.is_on else str(setting.origin)
    binary = launch.record.dump and launch.record.dump.binary
    is_off = binary and turned_off_by(launch.blobs.read_all(binary.image))
    return "the option --cce-auto-sync=off in the captured object's build" if is_off else None


def _captured_cores(launch: StoredLaunch) -> core_types.Cores | None:
    binary = launch.record.dump and launch.record.dump.binary
    image = launch.blobs.read_all(binary.image) if binary else b""
    with suppress(MsdumpError):
        if is_device_code(image) and (entry := read_kernel_file(image).entries.get(without_mix_suffix(launch.kernel))):
            return core_types.cores_in_metadata(entry.core_type, entry.core_ratio)
    return None


def first_reading(source: Source) -> Unit:
    """Preprocesses the source without the macros that depend on the launch."""
    check_source(source.path)
    return preprocess_among(source.neighbours, source.path, source.defines, source.include_dirs, tolerant=True)


def _entries_named(kernel: str, operator: str | None, entries: Sequence[Entry]) -> tuple[list[Entry], Instance]:
    """Returns the entries that match, with the template arguments and the signature that the kernel's name holds."""
    instance = instance_of(kernel) or Instance(kernel)
    return entries_for(instance.entry, entries, operator), instance


def _choose_entry(launch: StoredLaunch, unit: Unit, source: Source) -> tuple[Entry, Instance]:
    entries = require_entries(unit)
    found, instance = _entries_named(launch.kernel, source.interface or source.operator or launch.operator, entries)
    if source.entry:
        entry, given = named_entry(unit, source.entry)
        return entry, Instance(entry.name, given.arguments or instance.arguments, given.signature)
    if len({entry.name for entry in found or entries}) > 1:
        raise CannotReplay(
            f"{source.path} has no entry named {launch.kernel_name}, but it has several other entries: "
            f"{', '.join(entry.name for entry in entries)}. Choose one with --entry"
        )
    entry = choose_overload(unit, found or entries, instance)
    return entry, instance if entry.template else replace(instance, arguments="")


def _types_and_formats(launch: StoredLaunch, entry: Entry) -> tuple[dict[str, str], dict[str, str]]:
    """Returns both by the operator's names for its tensors. If the capture has none, it uses the kernel's names."""
    # Up to the first value, each parameter is one argument.
    pointers = takewhile(lambda parameter: parameter.is_pointer, entry.parameters)
    named = [(parameter.name, arg) for parameter, arg in zip(pointers, launch.args, strict=False)]
    dtypes, formats = {}, {}
    for name, arg in (*named, *((arg.name, arg) for arg in launch.args)):
        typed = _typed(arg)
        if name and typed.dtype:
            dtypes[name] = typed.dtype
        if name and typed.format:
            formats[name] = typed.format
    return dtypes, formats


def with_installed_types(launch: StoredLaunch, source: Source) -> Source:
    """A binary that serves several types was compiled for the listed one, whatever the launch gave it."""
    if all(_typed(arg).dtype or arg.role or not arg.name or arg.kind == "value" for arg in launch.args):
        return source
    binary = launch.record.dump and launch.record.dump.binary
    sidecar = launch.blobs.read_all(binary.sidecar) if binary and binary.sidecar else b""
    variants = Catalog(installed_operators(os.environ)).variants(launch.kernel, "", sidecar, launch.process.soc)
    slots = ordered_slots(variant, None, sync_slot=False) if (variant := next(variants, None)) else ()
    listed = {slot.name: slot.dtype for slot in slots if slot.name and slot.dtype and slot.other_dtypes}
    return replace(source, dtypes={**listed, **source.dtypes})


def _typed(arg: StoredArgument) -> StoredArgument:
    """A list has the type of its tensors."""
    return arg.members[0] if arg.members and not arg.dtype else arg


def _parse_key(text: str) -> int:
    digits = text.rstrip("uUlL")
    if not (digits.isdecimal() and len(digits) <= 20 and int(digits) < 1 << 64):
        raise MsdumpError(f"{text!r} is not a tiling key: write -DTILING_KEY_VAR= and a decimal number")
    return int(digits)


def _check_key(launch: StoredLaunch, unit: Unit, key: int | None, is_operator: bool) -> None:
    if key is None:
        raise CannotReplay(
            f"{unit.source} tests the tiling key, and {launch.kernel_name} has none: give -DTILING_KEY_VAR=N"
        )
    try:
        keys = tiling_keys.compared_keys(unit)
    except MsdumpError:
        return
    # The vendor's build makes one function for each of these keys, and none for any other.
    if is_operator and keys and key not in keys and not tiling_keys.needs_constant_key(unit):
        raise CannotReplay(
            f"launch {launch.id} has the tiling key {key}, and {unit.source} only has code for "
            f"{', '.join(map(str, keys))}: give the source that {launch.kernel_name} was built from"
        )


def _template_arguments(launch: StoredLaunch, unit: Unit, entry: Entry, key: int | None, source: Source) -> str:
    if key is not None and (templates := tiling_keys.template_keys(unit)):
        if arguments := templates.arguments(key):
            return arguments
        raise CannotReplay(f"ASCENDC_TPL_ARGS_DECL in {source.path} cannot produce the tiling key {key} of {launch.id}")
    raise CannotReplay(
        f"{entry.name} is a template, and the name {launch.kernel} does not show its template arguments: give them, "
        f"for example --entry '{entry.name}<half>'"
    )


def tiling_origin(launch: StoredLaunch, source: Source) -> TilingOrigin:
    if source.tiling:
        return source.tiling
    spec = launch.signature and launch.signature.tiling
    if spec:
        return TilingOrigin(spec.header, spec.struct, spec.include, spec.layout)
    return TilingOrigin(include_dirs=source.include_dirs, layout=launch.tiling_layout())
