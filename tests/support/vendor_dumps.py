"""The files that `msdump import` reads, written from the formats' descriptions."""

import json
import os
import struct

import numpy as np
from click.testing import CliRunner

import msdump
from msdump._cli import _msdump

X, Y = np.array([1, 2, 3, 4], "f4"), np.array([10, 20, 30, 40], "f4")
TILING = struct.pack("<ii", 4, 3)
MAGIC = "RT_DEV_BINARY_MAGIC_ELF_AIVEC"
FAULT = "extra-info/data-dump/2/exception_info.5.9.20260101120000000"


class Desk:
    """Runs msdump in this process, which keeps the many small cases cheap."""

    def __init__(self, work, toolbox):
        self.work, self.folder, self.toolbox = work, work.folder, toolbox
        self.said = ""

    def msdump(self, *arguments, status=0):
        result = CliRunner().invoke(_msdump, list(map(str, arguments)), catch_exceptions=False)
        self.said = result.output
        assert result.exit_code == status, result.output
        return result.output

    def imported(self, path, *flags):
        self.msdump("import", path, "-o", "out", "--overwrite", *flags)
        return msdump.Capture("out").launches[0]

    def refused(self, path, *flags):
        before = snapshot(self.folder)
        message = self.msdump("import", path, "-o", "out", "--overwrite", *flags, status=2)
        assert message.count("\n") == 1, message
        assert snapshot(self.folder) == before
        return message

    def files(self, folder, contents):
        for name, data in contents.items():
            path = self.folder / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(json.dumps(data, indent=1).encode() if isinstance(data, dict) else bytes(data))
        return self.folder / folder

    def kernel_dump(self, folder="dump", binary=None, **changes):
        """Of `scale`, with the paths of the machine that wrote it."""
        config = {
            "bin_path": "/gone/kernel_data/aicore_binary.o",
            "block_dim": "1",
            "device_id": "3",
            "ffts": "N",
            "input_path": "/gone/kernel_data/input_0.bin;/gone/kernel_data/input_1.bin",
            "input_size": "16;16",
            "kernel_name": "scale",
            "magic": MAGIC,
            "tiling_data_path": "/gone/kernel_data/input_tiling.bin;8",
        } | changes
        contents = {"input_0.bin": X, "input_1.bin": Y, "input_tiling.bin": TILING}
        contents["aicore_binary.o"] = (binary or self.toolbox).read_bytes()
        return self.files(folder, contents | {"kernel_config.bin": {k: v for k, v in config.items() if v is not None}})

    def case(self, parameters, binary=None, **changes):
        case = {"kernel_name": "scale", "kernel_path": "./kernel.o", "magic": MAGIC, "mode": "ca", "blockdim": 1}
        case |= {"test_cases": [{"case_name": "one", "param_desc": parameters}], **changes}
        contents = {"kernel.o": (binary or self.toolbox).read_bytes(), "data/x.bin": X, "data/tiling.bin": TILING}
        return self.files("case", contents | {"case.json": case}) / "case.json"

    def fault(self, kernel, header, *payloads):
        header = field(1, b"2.0") + field(2, 1_700_000_000_000_000) + header
        data = struct.pack("<Q", len(header)) + header + b"".join(map(bytes, payloads))
        folder, name = os.path.split(FAULT)
        binary = {f"{kernel}_host.o": self.toolbox.read_bytes()} if kernel else {}
        return self.files(folder, {name: data, **binary}) / name


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def floats(array):
    return array.view("f4").ravel().tolist()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """Protobuf by hand, so that these files do not depend on the importer's descriptor."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def typed(dtype, shape):
    return field(1, dtype) + field(2, 2 * bool(dtype)) + field(3, field(1, b"".join(map(varint, shape))))


def an_input(slot, size=16, kind=2, dtype=0, shape=()):
    return field(4, typed(dtype, shape) + field(5, size) + field(10, slot) + field(11, kind))


def an_output(slot, size=16, dtype=0, shape=()):
    return field(3, typed(dtype, shape) + field(6, size) + field(12, slot))


def a_log(words, slots, detail=", tensor type:2(INPUT_TENSOR), pointer type:1(L1_POINTER)"):
    lines = []
    for first in range(0, len(words), 20):
        part = words[first : first + 20]
        text = "".join(f"{word:#x}, " if word else "0, " for word in part)
        lines.append(f"[AIC_INFO] args({first} to {first + len(part)}) after execute:{text}")
    for slot, addresses in slots.items():
        lines.append(f"[Dump][Exception] begin to load normal tensor, index:{slot}{detail}")
        for address in addresses:
            text = hex(address) if address else "(nil)"
            lines.append(f"[Dump][Exception] exception info dump args data, addr:{text}; size:16 bytes")
        lines.append(f"[Dump][Exception] end to load normal tensor, index:{slot}")
    return field(9, "\n".join(lines).encode() + b"\n\xff")


A, B, C, BLOCK = (0x12C0_4000_0000 + 0x1000 * number for number in range(4))
INPUT = {"param_type": "input", "name": "x", "type": "float32", "shape": [4], "data_path": "./data/x.bin"}
OUTPUT = {"param_type": "output", "name": "y", "type": "float32", "shape": [2, 2]}
TILING_ENTRY = {"param_type": "tiling", "tiling_data_size": 8, "tiling_data_path": "./data/tiling.bin"}
