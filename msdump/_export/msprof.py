"""The test cases for `msprof op --config` and `msprof op simulator --config`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msdump._export.manifest import json_text
from msdump._export.vendor_files import VendorFiles
from msdump._export.vendor_slots import Slot
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.launch import StoredLaunch

# Each command refuses the other's mode.
_MODE_OF_FILE = {"onboard.json": "onboard", "simulator.json": "ca"}
_TYPES = {name for name in ITEM_SIZES if not name.startswith(("float8", "complex"))}
_FFTS_BYTES = 64


def write_msprof(launch: StoredLaunch, folder: Path, home: Path, *, name_outputs: bool) -> list[str]:
    files = VendorFiles(launch, folder, home, name_outputs=name_outputs, legacy=True)
    case = {
        "case_name": f"launch_{launch.id.replace(':', '_').replace('@', '_')}",
        "param_desc": list(_parameters(files)),
    }
    for name, mode in _MODE_OF_FILE.items():
        config = {
            "kernel_name": files.binary.kernel_name,
            "kernel_path": files.binary_path,
            "magic": files.binary.magic,
            "mode": mode,
            "blockdim": launch.block_dim,
            "device_id": 0,
            **({} if files.tiling_key is None else {"tiling_key": files.tiling_key}),
            "output_data_path": files.results,
            "test_cases": [case],
        }
        files.write(name, [json_text(config)])
    return files.remarks


def _parameters(files: VendorFiles) -> Iterator[dict[str, Any]]:
    if files.ffts:
        yield {"param_type": "fftsAddr", "data_size": _FFTS_BYTES}
    for slot, buffer in files.inputs:
        yield {"param_type": "input", **_tensor(slot), "data_path": buffer.path if buffer else "null"}
    for slot, _ in files.sizes("output"):
        yield {"param_type": "output", **_tensor(slot)}
    for _, size in files.sizes("workspace"):
        yield {"param_type": "workspace", "user_workspace_size": size}
    if files.tiling:
        yield {"param_type": "tiling", "tiling_data_size": files.tiling.size, "tiling_data_path": files.tiling.path}


def _tensor(slot: Slot) -> dict[str, Any]:
    """The type and the shape must give the file's length. Otherwise kernel-launcher stops, but still exits with 0."""
    if (arg := slot.arg) is None:
        return {"name": slot.name}
    if arg.dtype is None or arg.dtype not in _TYPES or arg.nbytes % ITEM_SIZES[arg.dtype]:
        return {"name": slot.name, "type": "uint8", "shape": [arg.nbytes]}
    count = arg.nbytes // ITEM_SIZES[arg.dtype]
    shape = arg.shape if arg.shape is not None and math.prod(arg.shape) == count else [count]
    return {"name": slot.name, "type": arg.dtype, "shape": shape}
