"""Writes a C++ project that repeats and checks one launch using only ACL. It follows the same plan as a replay."""

import struct
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2

from msdump._acl.handles import SYSTEM_SLOT_CALLS
from msdump._acl.options import attribute_name
from msdump._arguments.block import WORD
from msdump._build.trust import is_trusted
from msdump._compare.tensors import TOLERANCES
from msdump._errors import MsdumpError
from msdump._export.manifest import gap_remarks
from msdump._export.staging import make_folder
from msdump._kernel.dtypes import numpy_dtype
from msdump._kernel.elf import is_device_code
from msdump._replay.checks import UNCERTAIN_SIZES
from msdump._replay.device import DeviceExecutor
from msdump._replay.engines import Engine
from msdump._replay.memory import ALIGNMENT, MARGIN
from msdump._replay.options import DEFAULT_TIMEOUT
from msdump._replay.plan import Kernel, Plan
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Pieces
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.files import open_private, write_whole
from msdump._store.gaps import Gap, path_of, with_remedy
from msdump._store.launch import StoredLaunch

_SOURCES = files(__package__) / "reproducer_files"
_FIXED = ("CMakeLists.txt", "README.md", "main.cpp", "launch.h", "device.h", "device.cpp", "compare.h", "compare.cpp")
_DATA = "data"
# Enumerators of Element, in launch.h. Other types are integers.
_ELEMENTS = {
    "bool": "kBool",
    "float8_e4m3fn": "kFloat8E4M3",
    "float8_e5m2": "kFloat8E5M2",
    "float16": "kFloat16",
    "bfloat16": "kBfloat16",
    "float32": "kFloat32",
    "float64": "kFloat64",
    "complex64": "kComplex64",
    "complex128": "kComplex128",
}


@dataclass(frozen=True)
class _Output:
    arg: StoredArgument
    file: str
    region: int
    offset: int
    element: str
    element_size: int
    tolerance: tuple[float, float]
    is_declared: bool


def write_reproducer(launch: StoredLaunch, folder: Path) -> list[str]:
    dump = launch.record.dump
    if dump is None or launch.arg_block is None:
        raise MsdumpError(f"launch {launch.id} ({launch.kernel_name}) has no saved inputs to repeat: {launch.reason}")
    if (binary := dump.binary) is None:
        raise MsdumpError(
            f"launch {launch.id} was captured without the binary of {launch.kernel_name}, and a reproducer needs that "
            "binary: use `msdump replay --source` or `msdump replay --binary` instead"
        )
    kernel = Kernel("kernel.o", binary.loader, binary.options, launch.kernel)
    engine = Engine("acl", library="", environment={})
    plan = DeviceExecutor(launch, engine, kernel, device=0, timeout=DEFAULT_TIMEOUT, from_source=False).plan
    _check_ranges(launch, plan)
    numbers = {region.address: number for number, region in enumerate(plan.regions)}
    args = ChangedLaunch(launch).flatten()
    tensors = [arg for arg in args if arg.may_be_output and arg.nbytes and arg.pieces("after")]
    outputs = [_output(arg, numbers) for arg in tensors]

    data = folder / _DATA
    make_folder(data)
    image = launch.blobs.read_all(binary.image)
    contents: dict[str, Pieces] = {kernel.path: [image], "arguments.bin": [plan.block.data]}
    contents |= {f"memory_{n}.bin": launch.blobs.read(region.before) for n, region in enumerate(plan.regions)}
    contents |= {output.file: output.arg.pieces("after") or () for output in outputs}
    if binary.sidecar:
        contents["kernel.json"] = launch.blobs.read(binary.sidecar)
    for name, pieces in contents.items():
        with open_private(data / name, "x") as file:
            file.writelines(pieces)
    for name in _FIXED:
        write_whole(folder / name, (_SOURCES / name).read_bytes())
    write_whole(folder / "launch.cpp", _description(launch, plan, numbers, outputs).encode("ascii"))
    return _remarks(launch, image, outputs)


def _output(arg: StoredArgument, numbers: dict[int, int]) -> _Output:
    assert arg.region is not None
    dtype = numpy_dtype(arg.dtype)
    return _Output(
        arg,
        f"expected_{'_'.join(map(str, arg.path))}.bin",
        numbers[arg.region.address],
        arg.record.data_at - arg.region.address,
        _ELEMENTS.get(dtype.name, "kSigned" if dtype.kind == "i" else "kUnsigned"),
        dtype.itemsize,
        TOLERANCES.get(dtype.name, (0, 0)),
        is_declared=arg.access == "out" and arg.record.access_source == "signature",
    )


def _check_ranges(launch: StoredLaunch, plan: Plan) -> None:
    """The generated program does not check its own table, so a damaged record must be refused here."""
    block, simt = plan.block, plan.simt
    ends = {region.address: region.end for region in plan.regions}
    placeholders = [param for param in block.params if param.placeholder]
    slots = [slot.offset for slot in block.system_slots] + [param.offset for param in placeholders]
    slots += [pointer.place for pointer in plan.pointers if pointer.holder is None]
    if (
        any(not 0 <= offset <= len(block.data) - WORD for offset in slots)
        or any(param.data_offset > len(block.data) for param in placeholders)
        or any(p.holder is not None and not p.holder <= p.place <= ends[p.holder] - WORD for p in plan.pointers)
    ):
        raise MsdumpError(f"launch {launch.id} is damaged: a pointer lies outside the bytes that should hold it")
    options = [*plan.attributes, *plan.kernel.options]
    narrow = [plan.block_dim, *(option.id for option in options), *(simt.grid + simt.block if simt else ())]
    wide = [
        *ends.values(),
        *(option.value for option in options),
        launch.tiling_key or 0,
        simt.dynamic_ub if simt else 0,
    ]
    try:
        struct.pack(f"<{len(narrow)}I{len(wide)}Q", *narrow, *wide)
    except struct.error as error:
        raise MsdumpError(f"launch {launch.id} is damaged: one of its numbers is out of range") from error


def _description(launch: StoredLaunch, plan: Plan, numbers: dict[int, int], outputs: list[_Output]) -> str:
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"literal": _literal, "shown": _shown, "hex": hex, "attribute_name": attribute_name}
    return environment.from_string((_SOURCES / "launch.cpp.jinja").read_text(encoding="utf-8")).render(
        launch=launch,
        plan=plan,
        numbers=numbers,
        outputs=outputs,
        doubts=_doubts(launch, outputs),
        labels={address: _labels_in(launch, address) for address in numbers},
        guessed={arg.region.address for arg in launch.tensors if arg.region and arg.size_source in UNCERTAIN_SIZES},
        uncertain_sizes=UNCERTAIN_SIZES,
        system_calls=SYSTEM_SLOT_CALLS,
        alignment=ALIGNMENT,
        margin=MARGIN,
        with_remedy=with_remedy,
    )


def _doubts(launch: StoredLaunch, outputs: list[_Output]) -> dict[str, Gap | None]:
    """Returns, for each outcome, the gap that prevents the program from giving that outcome as a verdict."""
    paths = {output.arg.path for output in outputs}
    anywhere = {gap.code: gap for gap in reversed(launch.gaps)}
    in_outputs = {gap.code: gap for gap in reversed(launch.gaps) if path_of(gap) in paths}
    pointers = anywhere.get("unfollowed-pointers")
    unseen = pointers or in_outputs.get("cut") or anywhere.get("no-outputs")
    return {
        "identical": unseen,
        "close": unseen or in_outputs.get("guessed-type"),
        "different": pointers,
        # A launch that failed when it was captured is expected to fail again.
        "failed": (pointers or anywhere.get("cut")) if launch.error is None else None,
    }


def _labels_in(launch: StoredLaunch, address: int) -> str:
    return ", ".join(arg.label for arg in launch.tensors if arg.region and arg.region.address == address)


def _literal(text: str) -> str:
    """Writes a C++ string literal.

    It uses octal escapes, because they end after three digits and hexadecimal escapes do not. It escapes `?`, which
    could start a trigraph.
    """
    data = text.encode(errors="backslashreplace")
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in data) + '"'


def _shown(text: str) -> str:
    """Writes a C++ string literal for text that the program prints."""
    return _literal("".join(each if each.isprintable() else ascii(each)[1:-1] for each in text))


def _remarks(launch: StoredLaunch, image: bytes, outputs: list[_Output]) -> list[str]:
    remarks = [
        "to run the reproducer, source CANN's set_env.sh, and then run in its folder: cmake -B build && cmake "
        "--build build && build/reproducer",
        "the folder holds the launch's tensors and kernel: check that you may share them",
    ]
    if not is_device_code(image):
        remarks.append(f"{launch.kernel_name} is a CPU kernel, so source the set_env.sh in `msdump sim home` instead")
        if not is_trusted(image):
            remarks.append(
                f"warning: {launch.kernel_name} is native code that you did not build with `msdump sim cc`, and the "
                "reproducer runs it with your permissions: run it only if you trust the capture's author"
            )
    if not outputs:
        remarks.append(
            f"launch {launch.id} has no outputs to compare "
            f"({launch.reason or 'none of its tensors can be an output'}), so the program only shows whether the "
            "kernel finishes"
        )
    return remarks + gap_remarks(launch)
