"""Compiles an operator's host code. A header that is not on the search path is looked for in the project's trees."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from msdump._build import toolchain
from msdump._errors import MsdumpError
from msdump._paths import sim_home
from msdump._try.file_cache import Built, cached_by_files
from msdump._try.project import Project

# CANN's build defines the macro for all tiling code. With the sections, unused code needs nothing to link.
_FLAGS = ("-O0", "-pipe", "-ffunction-sections", "-fdata-sections", "-DOP_TILING_LIB")
# The builds of the open operator repositories define these for their log messages.
_LOG_MACROS = {"OPS_UTILS_LOG_SUB_MOD_NAME": '"OP_TILING"', "OPS_UTILS_LOG_PACKAGE_TYPE": '""'}
# CANN's build has these folders of its own on the search path too.
_CANN_FOLDERS = ("", "base", "exe_graph")
_MAX_ERROR_LINES = 5
_MAX_LINE_LENGTH = 400


class HostCompiler:
    def __init__(self, project: Project, include_dirs: Sequence[Path], defines: Sequence[str]) -> None:
        self._project = project
        self._compiler = toolchain.current()
        self._ours = [
            *self._compiler.host_flags,
            *_FLAGS,
            *(f"-I{sim_home() / 'include' / each}" for each in _CANN_FOLDERS),
        ]
        defines = [*(f"{name}={value}" for name, value in _LOG_MACROS.items()), *defines]
        self._given = [*(f"-I{folder}" for folder in include_dirs), *(f"-D{define}" for define in defines)]
        self.ingredients = [self._compiler.identity, *self._ours, *self._given, *map(str, project.trees)]

    def own_object(self, source: Path) -> Built:
        """Compiles msdump's own code, which is the same for every project."""
        key = ["host object", self._compiler.identity, *self._ours, str(source)]
        return cached_by_files(key, lambda: self._compile(source, self._ours))

    def object_of(self, source: Path) -> Built:
        key = ["host object", *self.ingredients, str(source)]
        return cached_by_files(key, lambda: self._compile(source, self._flags_for(source)))

    def _flags_for(self, source: Path) -> list[str]:
        flags = [*self._ours, *self._given]
        while True:
            # With -MG, a missing header is listed as it is spelt, and the others have absolute paths.
            listed = self._compiler.attempt([*flags, "-MM", "-MG", "-MT", "object", str(source)]).stdout
            missing = [name for name in _files_in_rule(listed) if not Path(name).is_absolute()]
            folders = dict.fromkeys(filter(None, map(self._project.folder_with, missing)))
            if more := [flag for folder in folders if (flag := f"-I{folder}") not in flags]:
                flags += more
            elif missing:
                raise MsdumpError(
                    f"{source} needs the header {missing[0]}, and msdump did not find it. Give its folder with -I, "
                    "or give a source tree that has it, such as opbase, with --checkout"
                )
            else:
                return flags

    def _compile(self, source: Path, flags: Sequence[str]) -> Built:
        with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
            output, rule = Path(scratch, "host.o"), Path(scratch, "host.d")
            listing = ["-MMD", "-MF", str(rule), "-MT", "object"]
            result = self._compiler.attempt([*flags, *listing, "-c", str(source), "-o", str(output)])
            if result.returncode:
                raise MsdumpError(
                    f"cannot compile the host code {source}. Give the macros of its build with -D. If tiling does "
                    f"not need this file, name the files that it needs with --host-source\n{error_lines(result.stderr)}"
                )
            files = _files_in_rule(os.fsdecode(rule.read_bytes()))
            given = [Path(flag[2:]) for flag in flags if flag.startswith("-I") and flag not in self._ours]
            return Built(output.read_bytes(), [*files, *_other_places(files, [source.parent, *given])])


def _other_places(files: Sequence[str], folders: Sequence[Path]) -> list[str]:
    """A new header at one of these paths might be included instead of one of the files."""
    names = {path.relative_to(each) for path in map(Path, files) for each in folders if path.is_relative_to(each)}
    return sorted({str(folder / name) for folder in folders for name in names}.difference(files))


def error_lines(output: str) -> str:
    lines = output.strip().splitlines()
    shown = (list(dict.fromkeys(line for line in lines if "error" in line)) or lines)[:_MAX_ERROR_LINES]
    return "\n".join(f"  {line[:_MAX_LINE_LENGTH]}" for line in shown)


def _files_in_rule(rule: str) -> list[str]:
    words = re.findall(r"(?:\\[ #]|\S)+", rule.replace("\\\n", " "))
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words[1:]]
