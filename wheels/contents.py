"""What a wheel must satisfy beyond auditwheel's rules."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from wheels.common import OLDEST_GLIBC, REPOSITORY, run

_NATIVE = "msdump/_native/"
_PRELOADED = f"{_NATIVE}hooks/"
_GLIBC = re.compile(r"(libc|libdl|libpthread|librt|ld-linux-[\w-]+)\.so\.\d")
_LEFTOVER = re.compile(r".*(\.(pyc|o|d|orig|rej|ninja)|~|/CMakeCache\.txt)")
_CXX_LIBRARY_SYMBOL = re.compile(r"__cxa_(throw|begin_catch)|__gxx_personality_v0|_Unwind_\w+|_Zn[wa]m")
# Newer compilers call these for atomics on Arm, and the user's libgcc may be too old to have them.
_ATOMIC_HELPER = b"__aarch64_"


def problems_in(wheel: Path) -> Iterator[str]:
    needed = [(int(major), int(minor)) for major, minor in re.findall(r"manylinux_(\d+)_(\d+)", wheel.name)]
    if not needed or min(needed) > OLDEST_GLIBC:
        yield f"It needs a glibc newer than {'.'.join(map(str, OLDEST_GLIBC))}."
    tracked = set(os.fsdecode(run("git", "ls-files", "-z", "msdump", cwd=REPOSITORY)).split("\0")) - {""}
    with ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        yield from (f"{name} is missing." for name in sorted(tracked - set(names)))
        for name in names:
            yield from (f"{name} {problem}." for problem in _problems_in_file(name, archive.read(name), tracked))


def _problems_in_file(name: str, data: bytes, tracked: set[str]) -> Iterator[str]:
    is_generated = name.startswith(_NATIVE) or PurePosixPath(name).parts[0].endswith(".dist-info")
    if not is_generated and name not in tracked:
        yield "is not in git"
    if _LEFTOVER.fullmatch(name):
        yield "is left over from a build"
    if data.startswith(b"!<arch>") and _ATOMIC_HELPER in data:
        yield "calls functions that an old libgcc lacks"
    if data.startswith(b"\x7fELF"):
        if os.fsencode(REPOSITORY / "build") in data:
            yield "names the folder in which it was built"
        yield from _problems_in_program(ELFFile(io.BytesIO(data)), is_preloaded=name.startswith(_PRELOADED))


def _problems_in_program(elf: ELFFile, *, is_preloaded: bool) -> Iterator[str]:
    dynamic, symbols = elf.get_section_by_name(".dynamic"), elf.get_section_by_name(".dynsym")
    assert isinstance(dynamic, DynamicSection)
    assert isinstance(symbols, SymbolTableSection)
    for tag in dynamic.iter_tags("DT_NEEDED"):
        library = vars(tag)["needed"]
        if library.startswith("libstdc++") or (is_preloaded and not _GLIBC.fullmatch(library)):
            yield f"loads {library}, which could differ from the program's own"
    for symbol in symbols.iter_symbols():
        if symbol["st_shndx"] != "SHN_UNDEF" and _CXX_LIBRARY_SYMBOL.fullmatch(symbol.name):
            yield f"exports {symbol.name}, which would replace the program's own"
