"""File access inside a capture: private when written, and confined to the folder when read."""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from msdump._errors import MsdumpError
from msdump._format import SEALED_PREFIX, Sealed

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


def _write_and_close(file: int, pieces: Iterable[bytes | memoryview]) -> None:
    try:
        os.fchmod(file, 0o600)
        for data in pieces:
            written = os.write(file, data)
            while written < len(data):
                written += os.write(file, data[written:])
    finally:
        os.close(file)


def write_at(path: str, offset: int, pieces: Sequence[bytes | memoryview], size: int) -> None:
    """Writes into an existing file. `size` is the total size of the pieces.

    This runs for each launch, so it avoids needless system calls.
    """
    file = os.open(path, os.O_WRONLY | os.O_NOFOLLOW)
    try:
        written = os.pwritev(file, pieces, offset)
        if written < size:
            rest = memoryview(b"".join(pieces))
            while written < size:
                written += os.pwrite(file, rest[written:], offset + written)
    finally:
        os.close(file)


def append_private(path: str, data: bytes) -> None:
    _write_and_close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600), [data])


def write_whole(path: Path | str, data: bytes | memoryview) -> None:
    write_pieces(path, [data])


def write_pieces(path: Path | str, pieces: Iterable[bytes | memoryview]) -> None:
    """A reader sees all of the file or none of it."""
    folder, slash, name = str(path).rpartition("/")
    partial = f"{folder}{slash}.{name}.{os.urandom(4).hex()}"
    file = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        _write_and_close(file, pieces)
        os.replace(partial, path)  # noqa: PTH105
    except OSError:
        with suppress(OSError):
            Path(partial).unlink()
        raise


def write_record(path: Path, record: object) -> None:
    """Writes the record with a checksum."""
    data = msgspec.json.encode(record)
    write_whole(path, msgspec.json.encode(Sealed(zlib.crc32(data), msgspec.Raw(data))))


def real_path_inside(root: Path, path: Path) -> Path:
    """A capture may come from a stranger, so links out of it, devices and pipes are refused."""
    real = Path(os.path.realpath(path, strict=True))
    if not real.is_relative_to(root.resolve()) or not real.is_file():
        raise MsdumpError(f"{path} is not a plain file inside the capture: copy the capture with `cp -rL`")
    return real


@contextmanager
def open_inside(root: Path, path: Path) -> Iterator[BinaryIO]:
    try:
        with real_path_inside(root, path).open("rb") as file:
            yield file
    except OSError as error:
        raise MsdumpError(f"cannot read {path}: {error.strerror}") from error


def decode(data: bytes, record_type: type[T], origin: object) -> T:
    try:
        return msgspec.json.decode(data, type=record_type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise MsdumpError(f"{origin} is damaged: {error}") from error


def read_record(root: Path, path: Path, record_type: type[T]) -> T:
    """A file with a damaged checksum wrapper lacks the fields of a record, so it cannot be mistaken for version 1."""
    with open_inside(root, path) as file:
        data = file.read(MAX_JSON_BYTES)
    if data.startswith(SEALED_PREFIX):
        sealed = decode(data, Sealed, path)
        if zlib.crc32(data := bytes(sealed.record)) != sealed.crc32:
            raise MsdumpError(f"{path} is damaged: it does not match its checksum")
    return decode(data, record_type, path)
