"""Reads the `launch.json` that `msdump export` writes beside MindStudio's files, for facts that they cannot hold."""

import math
import re
from typing import Annotated

import msgspec

from msdump import _reasons as reasons
from msdump._arguments.block import WORD
from msdump._format import MAX_RANK, Access, Count, Role
from msdump._import.documents import read_document
from msdump._import.files import Files
from msdump._import.foreign import Buffer, ForeignLaunch, System, Unusable
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._vendor.formats import MANIFEST, MAX_BUFFER_BYTES, TILING_FILE

_SLOT_FILE = re.compile(r"(?:input|expected)_([0-9]{1,4})\.bin")

_Dimension = Annotated[int, msgspec.Meta(ge=0, le=MAX_BUFFER_BYTES)]


class _Described(msgspec.Struct):
    nbytes: Count
    name: str | None = None
    dtype: str | None = None
    shape: Annotated[list[_Dimension], msgspec.Meta(max_length=MAX_RANK)] | None = None
    format: str | None = None
    access: Access | None = None
    role: Role | None = None
    before: str | None = None
    after: str | None = None


class _Manifest(msgspec.Struct):
    kernel: str
    args: list[_Described]


def add_export_manifest(launch: ForeignLaunch, files: Files) -> None:
    if launch.faulted or (path := files.allowed(files.folder / MANIFEST)) is None:
        return
    try:
        manifest = msgspec.convert(read_document(path), _Manifest)
    except (Unusable, msgspec.ValidationError):
        launch.notes.append(reasons.BAD_MANIFEST.given(MANIFEST))
        return
    if (pairs := _paired(launch, manifest)) is None:
        launch.notes.append(reasons.OTHER_MANIFEST.given(MANIFEST))
        return
    for buffer, described in pairs:
        buffer.name, buffer.format = described.name or buffer.name, described.format
        buffer.access, buffer.role = described.access or buffer.access, buffer.role or described.role
        # A test case calls what it has no type for uint8.
        if buffer.dtype in (None, "uint8"):
            buffer.dtype = described.dtype if described.dtype in ITEM_SIZES else None
            fits = math.prod(described.shape or ()) * ITEM_SIZES.get(buffer.dtype or "", 0) <= buffer.size
            buffer.shape = described.shape if fits else None
        if described.after:
            buffer.expected = files.whole(described.after, buffer.size)
    last = launch.args[-1] if launch.args else None
    if isinstance(last, Buffer) and _is_filler(last) and all(last is not buffer for buffer, _ in pairs):
        launch.args.pop()
        launch.notes.append(reasons.FILLER_TILING)
    note = reasons.OUTPUTS_FROM_EXPORT if any(buffer.expected for buffer, _ in pairs) else reasons.TYPES_FROM_EXPORT
    launch.notes.append(note.given(MANIFEST))


def _is_filler(buffer: Buffer) -> bool:
    contents = buffer.contents
    return buffer.role == "tiling" and contents is not None and contents.size == WORD and not any(contents.read_all())


def _paired(launch: ForeignLaunch, manifest: _Manifest) -> list[tuple[Buffer, _Described]] | None:
    slots = [arg for arg in launch.args if not isinstance(arg, System)]
    pairs = []
    for described in manifest.args:
        if match := _SLOT_FILE.fullmatch(described.before or described.after or ""):
            number = int(match[1])
        elif described.before == TILING_FILE:
            number = len(slots) - 1
        else:
            continue
        buffer = slots[number] if 0 <= number < len(slots) else None
        if not isinstance(buffer, Buffer) or buffer.size != described.nbytes:
            return None
        if described.before != (buffer.contents and buffer.contents.path.name):
            return None
        pairs.append((buffer, described))
    return pairs if manifest.kernel == launch.kernel or launch.tiling_key is not None else None
