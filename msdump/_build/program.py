"""Builds host code that launches kernels: a whole program, or one object of a library."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from msdump._build import host_build, toolchain
from msdump._build.compiler import Options, check_paths, install, reader_of, vouch_for
from msdump._build.device_build import build_image
from msdump._build.entries import counterpart, find_entries
from msdump._build.exports import Part, workspace_parameter
from msdump._build.launchers import launcher_definition, launcher_header
from msdump._build.preprocessing import plain_options, preprocess
from msdump._build.unit import Unit
from msdump._errors import MsdumpError
from msdump._paths import sim_home

_LINKER_INPUT = re.compile(r".*\.(o|a|so(\.\d+)*)")
_ASCEND_C = frozenset(("__global__", "__aicore__", "<<<"))


def compile_program(
    sources: Sequence[Path], output: Path, options: Options, link_options: Sequence[str] = ()
) -> list[Path]:
    """Returns the files that it read."""
    check_paths(sources, output)
    libraries = sim_home() / "lib64"
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        objects, files = [], []
        for number, source in enumerate(sources):
            if _LINKER_INPUT.fullmatch(source.name):
                objects.append(source.absolute())
            else:
                objects.append(Path(scratch, f"{number}.o"))
                files += toolchain.with_either_compiler(partial(_compile, source, objects[-1], options, None))
        built = Path(scratch, "program")
        runtime = [f"-L{libraries}", "-Xlinker", f"-rpath={libraries}", "-lascendcl", "-lruntime", "-pthread"]
        toolchain.current().run([*map(str, objects), *link_options, *runtime, "-o", str(built)], sources[0])
        install(built, output)
    return files


def compile_object(source: Path, output: Path, options: Options, launchers: Path | None = None) -> list[Path]:
    """With `launchers`, as `ascendc_library` does: an `aclrtlaunch_<entry>.h` for each entry goes into that folder."""
    check_paths([source], output)
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        built = Path(scratch, "source.o")
        files = toolchain.with_either_compiler(partial(_compile, source, built, options, launchers))
        install(built, output)
    return files


def write_dependencies(path: Path, output: Path, files: Iterable[Path]) -> None:
    """Writes the dependencies in the syntax of make."""
    names = [str(file).replace(" ", "\\ ").replace("#", "\\#").replace("$", "$$") for file in (output, *files)]
    _write(path, f"{names[0]}: {' '.join(dict.fromkeys(names[1:]))}\n")


def _compile(source: Path, output: Path, options: Options, launchers: Path | None) -> list[Path]:
    flags = ("-g", *options.host_flags)
    if source.suffix != ".asc" and (plain := _as_plain_host_code(source, options)):
        command = [*plain_options(options.defines, options.include_dirs), *flags, "-pipe", "-c", str(source.absolute())]
        plain.compiler.run([*command, "-o", str(output)], source)
        return list(plain.files)

    host = preprocess(source, options.defines, options.include_dirs, host=True)
    assembly, image, files = output.with_suffix(".s"), output.with_suffix(".image"), list(host.files)
    launched = [entry for entry in find_entries(host) if launchers and not (entry.template or entry.is_overloaded)]
    definitions = "".join(launcher_definition(host, entry) for entry in launched)
    stubs = host_build.compile_to_assembly(host, flags, assembly, definitions, by_key=launchers is not None)
    if launchers:
        # The vendor's library build numbers its kernels, and launches them by that number.
        stubs = [(stub, replace(each, name=f"{each.name}_{key}", key=key)) for key, (stub, each) in enumerate(stubs)]
        for entry in launched:
            _write(launchers / f"aclrtlaunch_{entry.name}.h", launcher_header(host, entry))
    if stubs:
        device, exports = preprocess(source, options.defines, options.include_dirs), []
        for _, export in stubs:
            entry = counterpart(export.entry, device) or export.entry
            workspace = workspace_parameter(entry, options.defines, is_operator=False)
            exports.append(replace(export, entry=entry, workspace=workspace))
        built = build_image(
            [Part(device, exports, reader_of(source, options))], options.tiling, options.sync_turned_off_by
        )
        image.write_bytes(built)
        vouch_for(built)
        files += device.files
        with assembly.open("a", encoding="utf-8", errors="surrogateescape") as file:
            file.write(host_build.contents_in_assembly(image, stubs))
    host.compiler.run(["-c", str(assembly), "-o", str(output)], source)
    return files


def _as_plain_host_code(source: Path, options: Options) -> Unit | None:
    """Returns None if the source holds Ascend C, or includes a header that only an Ascend C source can find."""
    compiler = toolchain.current()
    result = compiler.attempt([*plain_options(options.defines, options.include_dirs), "-E", str(source.absolute())])
    if result.returncode != 0 or "/kernel_operator.h" in result.stdout:
        return None
    unit = Unit(source, result.stdout, compiler)
    return unit if _ASCEND_C.isdisjoint(unit.words) else None


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="surrogateescape")
    except OSError as error:
        raise MsdumpError(f"cannot write {path}: {error.strerror}") from error
