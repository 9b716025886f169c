"""The sound files that the fuzzer damages."""

import json
import shutil
import struct
import subprocess

import numpy as np

from msdump._kernel.elf import DEVICE_MACHINE
from support import vendor_dumps as vendor
from support.captures import VERSION_1
from support.steps import KIND_MIX, kind_record, meta_record
from support.workspace import Workspace

VARIANT = "Gather_ad1600bdeb5a09397ecc7542cd1cdf3f"
_TENSOR = {"name": "x", "index": 0, "dtype": "float16", "format": "ND", "paramType": "required", "shape": [-2]}
_INTERFACE = {
    "inputs": [[_TENSOR | {"paramType": "dynamic"}], _TENSOR | {"name": "bias", "paramType": "optional"}],
    "outputs": [_TENSOR | {"name": "y", "dtypeForBinQuery": ["float16"], "formatForBinQuery": ["ND"]}],
    "attrs": [{"name": "axes", "dtype": "list_int", "value": [1]}],
}
_SIDECAR = {
    "kernelName": VARIANT,
    "kernelList": [{"kernelName": f"{VARIANT}_2"}],
    "magic": vendor.MAGIC,
    "coreType": "MIX",
    "intercoreSync": 1,
    "opParaSize": 48,
    "debugOptions": "assert",
    "workspace": {"num": 1, "size": [32]},
    "supportInfo": _INTERFACE,
}
_PARAMETER = {"dtype": "float16,int16", "for_bin_dtype": "float16,float16", "format": "ND,ND", "paramType": "dynamic"}
_OPERATOR = {
    "input0": {"name": "x", **_PARAMETER},
    "output0": {"name": "y", **_PARAMETER, "paramType": "required"},
    "attr": {"list": "axes"},
    "attr_axes": {"type": "listInt"},
}
_POINT = {"name": "Point", "size": 2, "members": [{"name": "at", "offset": 0, "type": "int8", "shape": [2]}]}
_LAYOUT = {
    "name": "Tiling",
    "size": 8,
    "members": [
        {"name": "flag", "offset": 0, "type": "int32", "bits": {"start": 1, "width": 3}},
        {"name": "scale", "offset": 2, "type": "bfloat16"},
        {"name": "points", "offset": 4, "type": _POINT, "shape": [1, 2]},
        {"name": "address", "offset": 0, "type": "uint64", "is_pointer": True},
    ],
}
_SESSION = """
output: out
command: [./app, "--steps", 3]
env: {NAME: value}
mode: dump
select: {kernels: ["sc*"], exclude: [], tiling_keys: "1-3;7", devices: [0], ranks: [0], skip: 0, count: 10}
dump: {outputs: true, max_bytes: 1.5GiB}
kernels:
  scale:
    args:
      - &tensor {name: x, dtype: float32, shape: [count], access: in}
      - {<<: *tensor, name: z, shape: [2, 2], access: out, pointers: [0]}
      - {name: count, kind: placeholder, dtype: int32, role: tiling}
"""


def write_seeds(folder):
    work = Workspace(folder, None)
    image = _device_code(work)
    (folder / "k.o").write_bytes(image)
    documents = {
        "k.json": _SIDECAR,
        "ops.json": {"Gather": _OPERATOR},
        "build_param.json": {"op_type": "Gather", "op_list": [{"bin_filename": VARIANT, **_INTERFACE}]},
        "layout.json": _LAYOUT,
    }
    for name, document in documents.items():
        work.write(name, json.dumps(document))
    settings = (f"{group}.{key}={value}\n" for group, values in _OPERATOR.items() for key, value in values.items())
    work.write("ops.ini", "[Gather]\n" + "".join(settings))
    work.write("session.yaml", _SESSION)
    np.save(folder / "array.npy", vendor.X)
    _write_host_binary(work, len(image))
    shutil.copytree(VERSION_1, folder / "capture")
    _write_dumps(vendor.Desk(work, folder / "k.o"))


def _device_code(work):
    unknown = (1 << 64) - 1
    slots = ([11], [0x3_0002, unknown, 2], [0x1_0002, 64, 2, 4, 8], [0x1_0003, unknown], [4], [7, 40])
    dfx = meta_record(4, b"".join(struct.pack(f">HH{len(words)}Q", 5, len(words), *words) for words in slots))
    meta = kind_record(KIND_MIX) + meta_record(3, b"\1\0\2\0") + meta_record(14, struct.pack("<IQ", 0, 1)) + dfx
    mix = f"{VARIANT}_1_mix_aiv"
    source = "".join(
        f".globl {name}\n.type {name}, %function\n{name}: .long 0\n" for name in (mix, f"{VARIANT}_2", "scale")
    )
    source += f".section .ascend.meta.{mix}\n.byte {', '.join(map(str, meta))}\n"
    source += f".section __CCE_KernelArgSize\n{mix}__: .long 48\n"
    subprocess.run(["as", work.write("k.s", source), "-o", work.folder / "k.o"], check=True)
    image = (work.folder / "k.o").read_bytes()
    return image[:18] + struct.pack("<H", DEVICE_MACHINE) + image[20:]


def _write_host_binary(work, size):
    labels = "".join(f'_binary_k_{kind}_start: .incbin "k.{kind}"\n_binary_k_{kind}_end:\n' for kind in ("o", "json"))
    source = (
        f'.section .ascend.kernel.ascend910b1.k, "a"\n.long 1, 1, 1, {size}, {size}\n.incbin "k.o"\n'
        f'.section .aicore_binary, "a"\n.incbin "k.o"\n.data\n{labels}.incbin "k.o"\n'
    )
    subprocess.run(["as", work.write("host.s", source), "-o", "host.o"], cwd=work.folder, check=True)


def _write_dumps(desk):
    desk.kernel_dump(output_name="y", output_size="16")
    desk.case([vendor.INPUT, vendor.OUTPUT, vendor.TILING_ENTRY])
    words = [vendor.A, vendor.B, vendor.BLOCK + 24, *struct.unpack("<Q", vendor.TILING)]
    header = vendor.an_output(1, dtype=1, shape=[4]) + vendor.an_input(0, kind=1) + vendor.an_input(2, 8, kind=7)
    desk.fault("scale", header + vendor.a_log(words, {0: [vendor.A], 1: [vendor.B]}), vendor.X, vendor.TILING, vendor.Y)
    desk.msdump("export", desk.folder / "capture", "0:0", "--to", "mindstudio", "-o", desk.folder / "exported")
