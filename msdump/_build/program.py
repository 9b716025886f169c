"""Builds host code that launches kernels: a whole program, or one object of a library."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msdump._build import host_build, toolchain
from msdump._build.compiler import Options, check_paths, install, reader_of, vouch_for
from msdump._build.device_build import Export, Part, build_image
from msdump._build.entries import find_entries
from msdump._build.unit import ENTRY_MARK, Unit, preprocess, search_options
from msdump._errors import MsdumpError
from msdump._paths import sim_home

_LINKER_INPUT = re.compile(r".*\.(o|a|so(\.\d+)*)")
_HOST_OBJECT = (*toolchain.HOST_FLAGS, "-g", "-pipe", "-c")


def compile_program(
    sources: Sequence[Path], output: Path, options: Options, link_options: Sequence[str] = ()
) -> list[Unit]:
    check_paths(sources, output)
    libraries = sim_home() / "lib64"
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        objects, units = [], []
        for number, source in enumerate(sources):
            if _LINKER_INPUT.fullmatch(source.name):
                objects.append(source.absolute())
            else:
                compiled, read = _compile(source, Path(scratch, str(number)), options, launchers=None)
                objects.append(compiled)
                units += read
        built = Path(scratch, "program")
        runtime = [f"-L{libraries}", "-Xlinker", f"-rpath={libraries}", "-lascendcl", "-lruntime", "-pthread"]
        toolchain.run([*map(str, objects), *link_options, *runtime, "-o", str(built)], sources[0])
        install(built, output)
    return units


def compile_object(source: Path, output: Path, options: Options, launchers: Path | None = None) -> list[Unit]:
    """With `launchers`, as `ascendc_library` does: an `aclrtlaunch_<entry>.h` for each entry goes into that folder."""
    check_paths([source], output)
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        built, units = _compile(source, Path(scratch, "source"), options, launchers)
        install(built, output)
    return units


def write_dependencies(path: Path, output: Path, units: Sequence[Unit]) -> None:
    """In the syntax of make."""
    files = dict.fromkeys(file for unit in units for file in unit.files)
    names = [str(file).replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$") for file in (output, *files)]
    _write(path, f"{names[0]}: {' '.join(names[1:])}\n")


def _compile(source: Path, stem: Path, options: Options, launchers: Path | None) -> tuple[Path, list[Unit]]:
    output, flags = stem.with_suffix(".o"), (*_HOST_OBJECT, *options.host_flags)
    host = preprocess(source, options.defines, options.include_dirs, host=True)
    if source.suffix != ".asc" and not {ENTRY_MARK, "<<<", "AscendC"} & set(host.tokens):
        # Plain host code is spared the names that Ascend C adds.
        search = search_options(options.defines, options.include_dirs)
        toolchain.run([*flags, *search, str(source.absolute()), "-o", str(output)], source)
        return output, [host]

    entries = find_entries(host)
    plain = [entry for entry in entries if not entry.template]
    exports = [Export(entry.name, entry) for entry in plain]
    if len(plain) < len(entries):
        exports += host_build.used_instances(host)
    units, additions = [host], ""
    if launchers:
        # The vendor's library build numbers its kernels, and launches them by that number.
        exports = [replace(each, name=f"{each.name}_{key}", key=key) for key, each in enumerate(exports)]
        for entry in plain:
            additions += host_build.launcher_definition(host, entry)
            _write(launchers / f"aclrtlaunch_{entry.name}.h", host_build.launcher_header(host, entry))
    if exports:
        units.append(preprocess(source, options.defines, options.include_dirs))
        entries_on_device = {entry.name: entry for entry in find_entries(units[-1])}
        on_device = [replace(each, entry=entries_on_device.get(each.entry.name, each.entry)) for each in exports]
        part = Part(units[-1], on_device, reader_of(source, options))
        image = build_image([part], options.tiling, options.sync_turned_off_by)
        stem.write_bytes(image)
        vouch_for(image)
        additions += host_build.module_definition(stem, exports, by_key=launchers is not None)
    text = host_build.host_text(host, additions)
    toolchain.run([*flags, *toolchain.PREPROCESSED_INPUT, "-o", str(output)], source, text)
    return output, units


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="surrogateescape")
    except OSError as error:
        raise MsdumpError(f"cannot write {path}: {error.strerror}") from error
