"""A launch's arguments as MindStudio's kernel-launcher takes them: words that are null or point to separate buffers."""

import itertools
from dataclasses import dataclass
from typing import Literal

from msdump._arguments.block import WORD, align
from msdump._errors import MsdumpError
from msdump._export.manifest import file_stems
from msdump._format import SystemSlot
from msdump._store.argument import StoredArgument
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.launch import StoredLaunch
from msdump._units import format_size
from msdump._vendor.formats import MAX_BUFFER_BYTES

_ALTERNATIVE = "Use --to reproducer or --to capture"
# Without these a kernel computes something else, or does not run.
_ESSENTIAL_ATTRIBUTES = ("dyn_ubuf_size", "engine_type", "blockdim_offset")


class Inexpressible(MsdumpError):
    def __init__(self, launch: StoredLaunch, problem: str, fix: str = _ALTERNATIVE) -> None:
        super().__init__(f"launch {launch.id} does not fit MindStudio's formats: {problem}. {fix}")


@dataclass
class Slot:
    name: str
    # None for a null word.
    arg: StoredArgument | None
    # The launcher lays slots out in this order, whatever the order in the file.
    group: Literal["input", "output", "workspace", "tiling"] = "input"


def has_ffts_slot(launch: StoredLaunch) -> bool:
    assert launch.record.block is not None
    return SystemSlot(0, "ffts") in launch.record.block.system_slots


def vendor_slots(launch: StoredLaunch, name_outputs: bool, remarks: list[str]) -> list[Slot]:
    """Returns the slots of a launch, without the FFTS slot, which kernel-launcher or the runtime supplies."""
    _check_launch(launch, remarks)
    for arg in launch.args:
        _check_argument(launch, arg)
    _check_overlaps(launch, ChangedLaunch(launch).flatten())

    start = WORD * has_ffts_slot(launch)
    end = align(max((arg.record.offset + arg.record.size for arg in launch.args), default=start), WORD)
    _check_system_slots(launch, range(start, end), remarks)
    slots = {offset: Slot(f"null_at_{offset}", None) for offset in range(start, end, WORD)}
    for arg, name in zip(launch.args, file_stems(launch), strict=True):
        if arg.record.offset in slots:
            slots[arg.record.offset] = Slot(name, arg if arg.kind != "value" and arg.nbytes else None)
        if not arg.nbytes and (arg.kind != "pointer" or any(arg.raw)):
            remarks.append(f"{launch.kernel_name}: {arg.label} is empty, so it becomes a null pointer")
    row = list(slots.values())
    if row and row[-1].arg and row[-1].arg.role == "tiling":
        row[-1].group = "tiling"
    if name_outputs:
        _name_outputs(launch, row, remarks)
    if not any(slot.group == "input" for slot in row):
        # The launcher refuses an empty list of inputs.
        if not row:
            row.append(Slot("unused", None))
            remarks.append(
                f"{launch.kernel_name} takes no arguments, but MindStudio's kernel-launcher needs at least one, so a "
                "null pointer is added"
            )
        row[0].group = "input"
    return row


def _check_launch(launch: StoredLaunch, remarks: list[str]) -> None:
    if launch.record.block is None:
        raise Inexpressible(launch, "its arguments were not recorded", "Capture it again")
    if launch.record.simt:
        raise Inexpressible(launch, "these formats cannot hold the grid of a SIMT launch")
    if not 0 < launch.block_dim < 1 << 31:
        raise Inexpressible(
            launch, f"its block dim is {launch.block_dim}, and these formats accept only 1 to {(1 << 31) - 1}"
        )
    for name, value in launch.attributes.items():
        if value and name in _ESSENTIAL_ATTRIBUTES:
            raise Inexpressible(launch, f"these formats cannot hold its attribute {name}={value}")
        remarks.append(
            f"{launch.kernel_name}: MindStudio's kernel-launcher runs it without the attribute {name}={value}"
        )


def _check_argument(launch: StoredLaunch, arg: StoredArgument) -> None:
    name = arg.label
    if arg.kind == "list":
        raise Inexpressible(launch, f"{name} is a tensor list, and these formats hold only single buffers")
    if arg.kind == "value":
        if any(arg.raw):
            what = "a struct passed by value" if len(arg.raw) > WORD else "a scalar other than 0"
            raise Inexpressible(launch, f"{name} is {what}, and these formats hold only buffers and null pointers")
        return
    if any(any(member.raw) for member in arg.members):
        raise Inexpressible(launch, f"{name} holds device addresses, which would not be valid in another run")
    if arg.record.offset % WORD:
        raise Inexpressible(launch, f"{name} does not start at a multiple of {WORD} bytes")
    if arg.kind == "pointer" and any(arg.raw) and (arg.size_source == "unknown" or arg.pieces("before") is None):
        raise Inexpressible(launch, f"{name} points to memory that was not saved")
    if arg.nbytes > MAX_BUFFER_BYTES:
        raise Inexpressible(launch, f"{name} is larger than {format_size(MAX_BUFFER_BYTES)}")


def _check_overlaps(launch: StoredLaunch, args: list[StoredArgument]) -> None:
    # An empty tensor is never read, but a pointer to another's end has no size either, and is compared with it.
    tensors = [arg for arg in args if arg.region and (arg.nbytes or arg.size_source == "allocation")]
    for first, second in itertools.pairwise(sorted(tensors, key=lambda arg: arg.record.data_at)):
        if second.record.data_at < first.record.data_at + first.nbytes + (not second.nbytes):
            problem = (
                f"{first.label} and {second.label} share memory, but MindStudio's kernel-launcher allocates each "
                "buffer separately"
            )
            if first.size_source == "allocation" and first.record.data_at != second.record.data_at:
                fix = f"The size of {first.label} is a guess: give its shape with -c, or use --to reproducer"
                raise Inexpressible(launch, problem, fix)
            raise Inexpressible(launch, problem)


def _check_system_slots(launch: StoredLaunch, arguments: range, remarks: list[str]) -> None:
    block = launch.record.block
    assert block is not None
    for slot in block.system_slots:
        if slot.offset in arguments or (slot.kind == "ffts" and slot.offset):
            raise Inexpressible(
                launch, f"MindStudio's kernel-launcher cannot supply the {slot.kind} address at byte {slot.offset}"
            )
        # Every argument handle ends in one, whether the kernel reads it or not.
        if slot.kind == "overflow" and not block.delimited:
            remarks.append(
                f"{launch.kernel_name}: the overflow address after its arguments is left out, as it is in "
                "MindStudio's own dumps"
            )


def _name_outputs(launch: StoredLaunch, row: list[Slot], remarks: list[str]) -> None:
    def is_output(arg: StoredArgument | None) -> bool:
        if arg is None or arg.kind != "pointer" or arg.role:
            return False
        return arg.access == "out" or (arg.access is None and arg.was_changed)

    rest = [slot for slot in row if slot.group == "input"]
    # Only one workspace survives `msprof op`, and at least one input must stay.
    if len(rest) > 1 and (last := rest[-1].arg) and last.role == "workspace":
        rest.pop().group = "workspace"
    while len(rest) > 1 and is_output(rest[-1].arg):
        rest.pop().group = "output"
    if not any(slot.group == "output" for slot in row):
        last = rest[-1].arg if rest else None
        last_input = f", {last.label if last else rest[-1].name}" if rest else ""
        fix = "Leave out --name-outputs"
        if last and last.kind == "pointer" and not last.role and not last.access and len(rest) > 1:
            fix += " or, if that is an output, declare it `access: out` with -c"
        raise Inexpressible(
            launch,
            f"these formats put the outputs after all inputs, and no output follows its last input{last_input}",
            fix,
        )
    lost = ", ".join(slot.arg.label for slot in row if slot.arg and slot.group in ("output", "workspace"))
    remarks.append(f"{launch.kernel_name}: MindStudio's kernel-launcher leaves {lost} uninitialised")
    if unnamed := [slot.arg.label for slot in rest if slot.arg and (is_output(slot.arg) or slot.arg.access == "inout")]:
        remarks.append(
            f"{launch.kernel_name}: MindStudio's kernel-launcher treats {', '.join(unnamed)} as input, and saves no "
            "result for it"
        )
