"""MindStudio's kernel dump: `kernel_config.bin` and the files that it names."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from msdump import _reasons as reasons
from msdump._format import Reason
from msdump._import.documents import convert
from msdump._import.files import Files
from msdump._import.foreign import Argument, Buffer, ForeignLaunch, Null, System, Unusable, check_count, check_size
from msdump._import.launcher import magic_named, workspace

CONFIG_NAME = "kernel_config.bin"

_NULL_ENTRY = "n"


class _Config(Struct):
    bin_path: str | None = None
    block_dim: str = "0"
    device_id: str = "0"
    ffts: str = "N"
    input_path: str = ""
    input_size: str = ""
    kernel_name: str | None = None
    magic: str | None = None
    old_mode: str = "1"
    output_dir: str = ""
    output_name: str = ""
    output_size: str = ""
    tiling_data_path: str = ""
    tiling_key: str | None = None
    workspace_size: str = ""


def is_kernel_dump(document: dict[str, Any]) -> bool:
    return bool(document.keys() & {"bin_path", "input_path", "output_name"})


def read_kernel_dump(path: Path, document: dict[str, Any], files: Files) -> ForeignLaunch:
    notes: list[Reason] = []
    config = convert(document, _Config, notes)
    if config.ffts[:1] not in ("Y", "N"):
        raise Unusable(f"ffts is {config.ffts[:40]!r}: write Y or N")
    args: list[Argument] = [System("ffts")] if config.ffts.startswith("Y") else []
    for written, size in _sized(config, "input_path", "input_size"):
        if written == _NULL_ENTRY and size:
            raise Unusable(f"input_size gives {size} bytes for a null entry: write 0, or a path in place of `n`")
        args.append(Null() if written == _NULL_ENTRY else Buffer(size, files.whole(written, size)))
    if config.output_size and not config.output_name:
        notes.append(reasons.OUTPUT_SIZE_UNUSED)
    else:
        for name, size in _sized(config, "output_name", "output_size"):
            check_size(size, f"the output {name}")
            args.append(Buffer(size, None, name, access="out"))
    args += [workspace(_number(text, "workspace_size")) for text in _entries(config.workspace_size)]
    if config.tiling_data_path:
        written, separator, length = config.tiling_data_path.rpartition(";")
        if not separator:
            raise Unusable("tiling_data_path has no size: write PATH;BYTES")
        tiling = files.whole(written, _number(length, "tiling_data_path"))
        args.append(Buffer(tiling.size, tiling, role="tiling"))
    return ForeignLaunch(
        "kernel dump",
        path,
        args,
        kernel=config.kernel_name,
        tiling_key=None if config.tiling_key is None else _number(config.tiling_key, "tiling_key"),
        block_dim=_number(config.block_dim, "block_dim", bits=31) or None,
        binary=config.bin_path,
        magic=magic_named(config.magic),
        uses_args_handle=config.old_mode != "1",
        device=_number(config.device_id, "device_id", bits=31),
        notes=notes,
    )


def _entries(text: str) -> list[str]:
    check_count(text.count(";") + 1)
    return text.split(";") if text else []


def _sized(config: _Config, names_key: str, sizes_key: str) -> list[tuple[str, int]]:
    names, sizes = _entries(getattr(config, names_key)), _entries(getattr(config, sizes_key))
    if len(names) != len(sizes):
        raise Unusable(f"{names_key} has {len(names)} entries and {sizes_key} has {len(sizes)}: give a size for each")
    return [(name, _number(size, sizes_key)) for name, size in zip(names, sizes, strict=True)]


def _number(text: str, key: str, bits: int = 64) -> int:
    if not re.fullmatch("[0-9]{1,20}", text.strip()) or int(text) >> bits:
        raise Unusable(f"{key} has {text[:40]!r}: write a decimal number from 0 to {(1 << bits) - 1}")
    return int(text)
