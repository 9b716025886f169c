"""Prepares a launch's binary for MindStudio's kernel-launcher, and decides how that tool finds the kernel in it."""

import json
import re
import struct
from dataclasses import dataclass
from typing import Any

from msdump._acl.options import MAGIC
from msdump._export.folders import safe_name
from msdump._export.manifest import json_text
from msdump._export.vendor_slots import Inexpressible, has_ffts_slot
from msdump._kernel.elf import is_device_code
from msdump._mirror.binaries import Binary, Function, Image
from msdump._store.launch import StoredLaunch
from msdump._vendor.formats import CUBE, MAGICS, PLAIN, VECTOR

_MAGIC_OF_NUMBER = {number: name for name, number in MAGICS.items()}
# As the runtime reads a sidecar.
_MAGIC_OF_TEXT = {
    **{name: name for name in (PLAIN, VECTOR, CUBE)},
    **{f"FFTS_BINARY_MAGIC_ELF_MIX_{core}": VECTOR for core in ("AIC", "AIV")},
}
_MAGIC_OF_CORE = {"unified": PLAIN, "mix": PLAIN, "vector": VECTOR, "cube": CUBE}

_FLAGS = struct.Struct("<I")
_FLAGS_OFFSET = 48
_NO_TARGET, _A2_VECTOR, _A2_CUBE = 0x810000, 0x930000, 0x940000
_KERNEL_NAME = re.compile(r"[A-Za-z0-9_]{1,255}")


@dataclass(frozen=True)
class VendorBinary:
    image: bytes
    sidecar: bytes
    magic: str
    kernel_name: str
    # Set when the kernel is to be found by its key.
    tiling_key: int | None
    can_be_found_by_name: bool
    # Whether the runtime would start an argument handle with the FFTS address.
    runtime_adds_ffts: bool


def vendor_binary(launch: StoredLaunch, remarks: list[str]) -> VendorBinary:
    record = launch.record.dump and launch.record.dump.binary
    if not record:
        raise Inexpressible(launch, "it was captured without its binary", "Use --to npy or --to capture")
    image = launch.blobs.read_all(record.image)
    binary = Binary(record.loader, Image("", lambda: image), record.name, b"", record.options)
    if binary.is_ai_cpu:
        raise Inexpressible(launch, "it is an AI CPU kernel, and these formats hold only AI Core kernels")
    if not is_device_code(image):
        remarks.append("the binary was built for the CPU, so it runs only on msdump's simulated runtime")

    sidecar = _parsed(launch.blobs.read_all(record.sidecar) if record.sidecar else b"")
    magic = _magic(launch, binary, sidecar, remarks)
    if not isinstance(options := sidecar.get("debugOptions", ""), str) or "printf" in options:
        del sidecar["debugOptions"]
        remarks.append(
            f"{launch.kernel_name}: debugOptions is left out of the kernel's .json file, because the runtime refuses "
            "its value"
        )
    binary.sidecar = json_text(sidecar | {"magic": magic, "intercoreSync": int(has_ffts_slot(launch))})

    entries, key = binary.file.entries, launch.tiling_key
    is_valid_name = bool(_KERNEL_NAME.fullmatch(launch.kernel))
    by_name = is_valid_name and launch.kernel in entries
    # Two kernels that the program found by name can end in the same number.
    if by_name and [name for name, entry in entries.items() if (entry.tiling_key or 0) == key] != [launch.kernel]:
        key = None
    if key is None and not is_valid_name:
        raise Inexpressible(
            launch,
            "a kernel's name must have 1 to 255 characters from A-Z, a-z, 0-9 and _, but this name is "
            f"{launch.kernel!r}",
        )
    return VendorBinary(
        _with_target(image, magic, launch.process.soc),
        binary.sidecar,
        magic,
        launch.kernel if is_valid_name else safe_name(launch.kernel) or "kernel",
        key,
        by_name,
        Function(launch.kernel, key, binary).layout(launch.process.soc).ffts_slot,
    )


def _parsed(sidecar: bytes) -> dict[str, Any]:
    try:
        document = json.loads(sidecar)
        json_text(document)
    except (ValueError, RecursionError):
        return {}  # the runtime ignores a malformed sidecar too
    return document if isinstance(document, dict) else {}


def _magic(launch: StoredLaunch, binary: Binary, sidecar: dict[str, Any], remarks: list[str]) -> str:
    if (launch.process.soc or "").startswith("Ascend310P"):
        return PLAIN
    entry = binary.file.entries.get(launch.kernel)
    known = (
        _MAGIC_OF_TEXT.get(str(sidecar.get("magic"))),
        *(_MAGIC_OF_NUMBER.get(option.value) for option in binary.options if option.id == MAGIC),
        entry and _MAGIC_OF_CORE.get(entry.core_type or ""),
    )
    if magic := next(filter(None, known), None):
        return magic
    # The vendor's tools take the plain magic to mean that the first slot is the FFTS address.
    guess = PLAIN if has_ffts_slot(launch) else VECTOR
    if binary.image and is_device_code(binary.image.read()):
        remarks.append(
            f"{launch.kernel_name}: the capture does not say which type of core runs it, so its magic {guess} is a "
            "guess"
        )
    return guess


def _with_target(image: bytes, magic: str, soc: str | None) -> bytes:
    """Adds the target to an A2 binary that was compiled without a target, as MindStudio's own dump does."""
    end = _FLAGS_OFFSET + _FLAGS.size
    is_a2 = "Ascend910B" in (soc or "")
    if not (is_a2 and is_device_code(image) and image[_FLAGS_OFFSET:end] == _FLAGS.pack(_NO_TARGET)):
        return image
    return image[:_FLAGS_OFFSET] + _FLAGS.pack(_A2_VECTOR if magic == VECTOR else _A2_CUBE) + image[end:]
