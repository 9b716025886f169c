"""Compiles a tiling header, with stand-ins for what it takes from CANN."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from msdump._cxx import compiler
from msdump._errors import MsdumpError
from msdump._paths import sim_home

STAND_INS = Path(__file__).with_name("include")

_FLAGS = (
    "-std=c++17",
    "-gdwarf-4",
    # Nothing uses the header's types, and they would be left out.
    "-fno-eliminate-unused-debug-types",
    "-fsigned-char",
    "-fpermissive",
    "-w",
    "-Wfatal-errors",
    "-fmessage-length=0",
)
# CANN's headers that hold no tiling structs are taken as empty. Any other could change a layout, so it must be found.
CANN_HOST_HEADER = re.compile(
    r"(?:acl|aclnn|err|error|exe_graph|graph|log|opdev|platform|register|tiling|toolchain)(?:/\w+)+\.h"
    r"|op_host/tiling_\w+\.h|(?:securec|op_log|error_log|error_util|platform_ascendc)\.h"
)
# The simulator has these for host programs. With them, the compiler and the reader would take seconds.
_HOST_FOLDERS = ("base", "exe_graph", "graph", "platform", "register", "tiling", "toolchain")
_MISSING_FILE = re.compile(r"No such file or directory|file not found")
_MAX_MESSAGE_LENGTH = 300


class CannotCompile(MsdumpError):
    pass


def compile_header(header: Path, include_dirs: Sequence[Path], addition: str = "") -> bytes:
    """An ELF file with the types of `header`, and of the C++ in `addition`."""
    # Linked, because the reader would take seconds to apply an object's relocations.
    return _translate(header, include_dirs, ("-shared", "-fPIC"), addition)


def fingerprint(header: Path, include_dirs: Sequence[Path]) -> list[str]:
    """Returns everything that affects the result of `compile_header`."""
    text = _translate(header, include_dirs, ("-E", "-P"), "").decode(errors="surrogateescape")
    return [*compiler(), _run(["--version"], "").stdout, *_FLAGS, text]


def _translate(header: Path, include_dirs: Sequence[Path], step: Sequence[str], addition: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="msdump-tiling-") as scratch:
        empty, output = Path(scratch, "empty"), Path(scratch, "header.o")
        headers = sim_home() / "include"
        hidden = (path.relative_to(headers) for name in _HOST_FOLDERS for path in (headers / name).rglob("*.h"))
        _make_empty(Path(scratch, "hidden"), map(str, hidden))
        options = [
            *_FLAGS,
            # Otherwise clang may leave out a struct whose constructor nothing calls.
            *(["-fstandalone-debug"] if "clang version" in _run(["--version"], "").stdout else []),
            # First, in case the user's folders include those of an installed CANN.
            f"-I{STAND_INS}",
            f"-I{Path(scratch, 'hidden')}",
            f"-I{headers}",
            *(f"-I{folder.absolute()}" for folder in (*include_dirs, header.parent)),
            f"-I{empty}",
            *("-include", str(STAND_INS / "msdump_tiling" / "prelude.h")),
            # An #include line could not spell every path.
            *("-include", str(header.absolute())),
            *("-x", "c++", "-"),
        ]
        build = [*options, *step, "-o", str(output)]
        result = _run(build, addition)
        if _MISSING_FILE.search(result.stderr):
            wanted = _run([*options, "-M", "-MG"], addition).stdout.split()
            _make_empty(empty, filter(CANN_HOST_HEADER.fullmatch, wanted))
            result = _run(build, addition)
        if re.search(r"error: .*\b(half|bfloat16_t)\b", result.stderr):
            retried = _run([*build, "-DMSDUMP_HEADER_DEFINES_HALF"], addition)
            result = result if retried.returncode else retried
        if result.returncode != 0:
            raise CannotCompile(f"cannot compile {header}: {_first_error(result)}")
        return output.read_bytes()


def _make_empty(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def _run(options: Sequence[str], source: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [*compiler(), *options],
            input=source,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "LC_ALL": "C"},
        )
    except MsdumpError as error:
        raise MsdumpError(f"a tiling header needs a C++ compiler, and {error}") from error
    except OSError as error:
        raise MsdumpError(
            f"a tiling header needs a C++ compiler ({error}): install g++ 9 or later, or set CXX to its path"
        ) from error


def _first_error(result: subprocess.CompletedProcess[str]) -> str:
    lines = [line for line in result.stderr.splitlines() if "error: " in line]
    if not lines:
        return f"the compiler ended with status {result.returncode}"
    message = re.sub(r"(fatal )?error: ", "", lines[0], count=1).removeprefix("<stdin>:")[:_MAX_MESSAGE_LENGTH]
    if _MISSING_FILE.search(message):
        return f"{message}; add the folder that holds it to the include folders"
    return f"{message}; correct it, or copy the struct into a header of its own"
