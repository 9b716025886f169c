"""The kernel dump that MindStudio's kernel-launcher runs."""

import json
from collections.abc import Iterable
from pathlib import Path

from msdump._export.vendor_files import VendorFiles
from msdump._store.launch import StoredLaunch


def write_mindstudio(launch: StoredLaunch, folder: Path, home: Path, *, name_outputs: bool) -> list[str]:
    files = VendorFiles(launch, folder, home, name_outputs=name_outputs, legacy=False)
    # Every value is a string, and any further key upsets the order of the launcher's slots.
    config = {
        "bin_path": files.binary_path,
        "block_dim": str(launch.block_dim),
        "device_id": "0",
        "ffts": "Y" if files.ffts else "N",
        "input_path": _joined(buffer.path if buffer else "n" for _, buffer in files.inputs),
        "input_size": _joined(buffer.size if buffer else 0 for _, buffer in files.inputs),
        "kernel_name": files.binary.kernel_name,
        "magic": files.binary.magic,
        "old_mode": "1" if files.legacy else "0",
    }
    if outputs := files.sizes("output"):
        config["output_dir"] = files.results
        config["output_name"] = _joined(slot.name for slot, _ in outputs)
        config["output_size"] = _joined(size for _, size in outputs)
    if workspaces := files.sizes("workspace"):
        config["workspace_size"] = _joined(size for _, size in workspaces)
    if files.tiling:
        config["tiling_data_path"] = _joined(files.tiling)
    if files.tiling_key is not None:
        config["tiling_key"] = str(files.tiling_key)
    files.write("kernel_config.bin", [json.dumps(config, sort_keys=True, separators=(",", ":")).encode()])
    return files.remarks


def _joined(values: Iterable[object]) -> str:
    return ";".join(map(str, values))
