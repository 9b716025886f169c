"""Finds the dumps in a folder, and recognises the kind of each dump."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._import import exception_dump
from msdump._import.documents import MAX_DOCUMENT_BYTES, read_document
from msdump._import.exception_header import starts_like_header, starts_with_version
from msdump._import.files import Files
from msdump._import.foreign import ForeignLaunch, Unusable
from msdump._import.kernel_dump import CONFIG_NAME, is_kernel_dump, read_kernel_dump
from msdump._import.msprof_case import CASES_KEY, read_msprof_case
from msdump._kernel.elf import ELF_MAGIC

# As many as mssanitizer writes.
MAX_DUMPS = 50_000
MAX_DEPTH = 8
MAX_FILES = 1_000_000

_KINDS = f"a {CONFIG_NAME}, an `msprof op` test case or an exception dump"
_START_BYTES = 16


def find_dumps(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise MsdumpError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}: give {_KINDS}")
    dumps = []
    for dump in _walk(path):
        dumps.append(dump)
        if len(dumps) > MAX_DUMPS:
            raise MsdumpError(f"{path} holds more than {MAX_DUMPS} dumps: give one of its subfolders")
    if not dumps:
        raise MsdumpError(
            f"{path} does not hold {_KINDS} in its first {MAX_DEPTH} levels of folders: give the path of the file "
            "itself"
        )
    return dumps


def read_dump(path: Path, files: Files) -> ForeignLaunch:
    start = _start_of(path)
    if start.startswith(ELF_MAGIC):
        raise Unusable(
            f"it is an ELF file, such as a kernel or a `.core` dump, which import cannot read: give {_KINDS}"
        )
    if starts_like_header(start) or exception_dump.NAME.fullmatch(path.name):
        return exception_dump.read_exception_dump(path)
    if not (path.name == CONFIG_NAME or path.suffix == ".json" or b"{" in start):
        raise Unusable(f"it is not {_KINDS}: give such a file, or the folder that holds it")
    document = read_document(path)
    if CASES_KEY in document:
        return read_msprof_case(path, document, files)
    if is_kernel_dump(document):
        return read_kernel_dump(path, document, files)
    raise Unusable(f"it has neither {CASES_KEY} nor bin_path: give {_KINDS}")


def _walk(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise MsdumpError(f"cannot read {error.filename}: {error.strerror}")

    seen = 0
    for folder, subfolders, names in os.walk(root, onerror=refuse):
        if (seen := seen + len(subfolders) + len(names)) > MAX_FILES:
            raise MsdumpError(f"{root} holds more than {MAX_FILES} files: give one of its subfolders")
        is_deepest = len(Path(folder).relative_to(root).parts) == MAX_DEPTH
        subfolders[:] = [] if is_deepest else sorted(subfolders, key=_natural_order)
        paths = (Path(folder, name) for name in sorted(names, key=_natural_order) if not name.startswith("._"))
        dumps = list(_dumps_among([path for path in paths if path.is_file()]))
        if not dumps and {"aicore_binary.o", "input_0.bin"} <= set(names):
            raise MsdumpError(
                f"{folder} has no {CONFIG_NAME}, so that dump did not finish: make the dump again, or move this "
                "folder away"
            )
        yield from dumps


def _dumps_among(paths: list[Path]) -> Iterator[Path]:
    cases = []
    for path in paths:
        if path.suffix == ".json":
            # The board and the simulator each need a file of their own for the same case.
            if (case := _case_in(path)) is not None and case not in cases:
                cases.append(case)
                yield path
        elif path.name == CONFIG_NAME or _is_exception_dump(path):
            yield path


def _is_exception_dump(path: Path) -> bool:
    """The exception dump of a graph's operator is named after the operator."""
    is_named = exception_dump.NAME.fullmatch(path.name) is not None
    return is_named or (path.suffix != ".bin" and starts_with_version(_start_of(path)))


def _case_in(path: Path) -> object:
    """Returns what the test case launches. A damaged test case counts too, so that reading it reports the damage."""
    with path.open("rb") as file:
        data = file.read(MAX_DOCUMENT_BYTES)
    text = data.decode(json.detect_encoding(data), "replace")
    if CASES_KEY not in text and "kernel_path" not in text:
        return None
    try:
        document = read_document(path)
    except Unusable:
        return path
    unrelated = ("mode", "output_data_path", "simulator_dump_path")
    return {key: value for key, value in document.items() if key not in unrelated} if CASES_KEY in document else None


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)


def _natural_order(name: str) -> list[int | str]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split("([0-9]+)", name))]
