"""File access inside a capture: private when written, and confined to the folder when read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from msdump._errors import MsdumpError

MAX_JSON_BYTES = 64 << 20

T = TypeVar("T")


def make_private_folder(path: Path, *, exist_ok: bool = True) -> None:
    path.mkdir(mode=0o700, exist_ok=exist_ok)
    path.chmod(0o700)  # the umask may have taken the owner's own rights away


def open_private(path: Path, mode: str) -> BinaryIO:
    def opener(name: str, flags: int) -> int:
        descriptor = os.open(name, flags | os.O_NOFOLLOW, 0o600)
        os.fchmod(descriptor, 0o600)
        return descriptor

    return open(path, mode + "b", opener=opener)  # type: ignore[return-value]


def _write_and_close(file: int, data: bytes | memoryview) -> None:
    try:
        os.fchmod(file, 0o600)
        written = os.write(file, data)
        while written < len(data):
            written += os.write(file, data[written:])
    finally:
        os.close(file)


def append_private(path: str, data: bytes) -> None:
    _write_and_close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600), data)


def write_whole(path: Path | str, data: bytes | memoryview) -> None:
    """A reader sees all of the file or none of it. It runs for each tensor, so it makes no needless system call."""
    folder, slash, name = str(path).rpartition("/")
    partial = f"{folder}{slash}.{name}.{os.urandom(4).hex()}"
    file = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        _write_and_close(file, data)
        os.replace(partial, path)  # noqa: PTH105
    except OSError:
        with suppress(OSError):
            Path(partial).unlink()
        raise


@contextmanager
def open_inside(root: Path, path: Path) -> Iterator[BinaryIO]:
    """A capture may come from a stranger, so links out of it, devices and pipes are refused."""
    try:
        real = Path(os.path.realpath(path, strict=True))
        if not real.is_relative_to(root.resolve()) or not real.is_file():
            raise MsdumpError(f"{path} is not a plain file inside the capture: copy the capture with `cp -rL`")
        with real.open("rb") as file:
            yield file
    except OSError as error:
        raise MsdumpError(f"cannot read {path}: {error.strerror}") from error


def decode(data: bytes, record_type: type[T], origin: object) -> T:
    try:
        return msgspec.json.decode(data, type=record_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise MsdumpError(f"{origin} is damaged: {error}") from error


def read_record(root: Path, path: Path, record_type: type[T]) -> T:
    with open_inside(root, path) as file:
        return decode(file.read(MAX_JSON_BYTES), record_type, path)
