"""The argument vectors: their cases, CPU kernels that stand in for their device kernels, and a way to run them."""

import json
import struct
import subprocess
import sys
from pathlib import Path

from msdump._paths import sim_home
from support.warm import Forkable

PROGRAMS = Path(__file__).parents[1] / "programs"
VECTORS = json.loads((Path(__file__).parents[1] / "data" / "args-vectors.json").read_text())
FUNCTION_NAMES = {label: kernel["function"] for label, kernel in VECTORS["kernels"].items()} | {"aicpu": "EchoOp"}

KIND_VECTOR = 3
KIND_MIX = 4


def meta_record(record_type: int, payload: bytes) -> bytes:
    return struct.pack("<HH", record_type, len(payload)) + payload


def kind_record(kind: int) -> bytes:
    return meta_record(1, struct.pack("<I", kind))


def dfx_record(argument_count: int, trailer: bytes = b"") -> bytes:
    direct_input = struct.pack(">HHQq", 5, 2, 0x1_0002, -1)
    return meta_record(4, direct_input * argument_count + trailer)


def compile_kernel(source: str, output: Path, compiler: str = "g++") -> Path:
    includes = [f"-I{sim_home() / 'include'}", f"-I{PROGRAMS}"]
    command = [compiler, "-shared", "-fPIC", *includes, "-x", "c++", "-", "-o", output]
    subprocess.run(command, input=source, text=True, check=True)
    return output


def build_echo_kernel(output: Path, symbols: dict[str, bytes | None], file_meta: bytes | None = None) -> Path:
    """Build a CPU kernel with these device symbols, each with that meta section or with none."""
    lines = ['#include "echo_kernel.h"']
    lines += [
        f'extern "C" void msdump_entry_{name}(const MsdumpKernelLaunch* launch) {{ echo(launch); }}' for name in symbols
    ]
    sections = {f".ascend.meta.{name}": meta for name, meta in symbols.items()} | {".ascend.meta": file_meta}
    for index, (section, meta) in enumerate(sections.items()):
        if meta is not None:
            attributes = f'[[gnu::used, gnu::section("{section}")]]'
            lines.append(f"{attributes} const unsigned char meta{index}[] = {{{', '.join(map(str, meta))}}};")
    return compile_kernel("\n".join(lines), output)


def build_vector_kernels(folder: Path) -> None:
    """Build LABEL.o for each kernel of the vectors, and aicpu.so, each with a sidecar where its model has one."""
    vector_sidecar = {"magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC", "intercoreSync": 0}
    mix_sidecar = {"magic": "RT_DEV_BINARY_MAGIC_ELF", "intercoreSync": 1}
    mix_meta = kind_record(KIND_MIX) + meta_record(3, struct.pack("<HH", 1, 2)) + dfx_record(13)
    parameter_table = meta_record(16, struct.pack("<IQ", 3, 16)) + b"".join(
        meta_record(17, struct.pack("<4I2H4I", index, index, offset, size, size, 0, 0, 0, 0, 0))
        for index, (offset, size) in enumerate([(0, 8), (8, 2), (12, 4)])
    )
    whole, halves = [""], ["_mix_aic", "_mix_aiv"]
    kernels = {
        "vector": (whole, None, vector_sidecar),
        "vector_dfx": (whole, kind_record(KIND_VECTOR) + dfx_record(7), vector_sidecar),
        "mix": (halves, None, mix_sidecar),
        "mix_dfx": (halves, mix_meta, mix_sidecar),
        "param_table": (whole, kind_record(KIND_VECTOR) + parameter_table, None),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for label, (suffixes, meta, sidecar) in kernels.items():
        build_echo_kernel(folder / f"{label}.o", {FUNCTION_NAMES[label] + suffix: meta for suffix in suffixes})
        if sidecar:
            (folder / f"{label}.json").write_text(json.dumps(sidecar))
    build_echo_kernel(folder / "aicpu.so", {"RunEcho": None})
    operator = {"functionName": "RunEcho", "kernelSo": "aicpu.so", "opKernelLib": "AICPUKernel"}
    (folder / "aicpu.json").write_text(json.dumps({FUNCTION_NAMES["aicpu"]: {"opInfo": operator}}))


def block_cases() -> list[dict]:
    """The cases that launch a ready-made block from host or device memory."""
    return [case for case in VECTORS["cases"] if case["name"].startswith(("host_args_", "device_args_"))]


def array_cases() -> list[dict]:
    """The cases that launch with one pointer for each parameter."""
    return [case for case in VECTORS["cases"] if case["name"].startswith("args_array_")]


def handle_cases() -> list[dict]:
    """The cases about aclrtKernelArgs* calls."""
    others = ("host_args_", "device_args_", "args_array_")
    return [case for case in VECTORS["cases"] if not case["name"].startswith(others)]


def expected_pattern(device_args: dict) -> str:
    """The whole block in hex, with ?? for a byte that nothing wrote and xx for a byte of a system address."""
    if "hex" in device_args:
        return device_args["hex"]
    return device_args["prefix_fill"] * device_args["prefix_size"] + device_args["hex_after_prefix"]


def run_case(kernel_folder: Path, case: dict, scratch: Path) -> list[dict]:
    case_file = scratch / "case.json"
    case_file.write_text(json.dumps(case))
    subprocess.run(Forkable([sys.executable, "-m", "run_steps", kernel_folder, case_file]), cwd=PROGRAMS, check=True)
    return _seen_in(case_file)["steps"]


def capture_cases(work, kernel_folder: Path, cases: list[dict], *flags: str) -> dict[str, tuple[list, list[dict]]]:
    """Run each case as a process of one `msdump run`. Gives, by name, its captured launches and its observations."""
    files = [work.write(f"{case['name']}.json", json.dumps(case)) for case in cases]
    capture = work.run(sys.executable, PROGRAMS / "run_steps.py", kernel_folder, *files, flags=("--sim", *flags))
    seen = {file.stem: _seen_in(file) for file in files}
    launches = {each["pid"]: [] for each in seen.values()}
    for launch in capture.launches:
        launches[launch.pid].append(launch)
    return {name: (launches[each["pid"]], each["steps"]) for name, each in seen.items()}


def _seen_in(case_file: Path) -> dict:
    return json.loads(case_file.with_suffix(".seen").read_text())
