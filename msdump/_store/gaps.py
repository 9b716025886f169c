"""What a launch's record lacks. Every reader takes it from here, so that none judges bytes that it did not see."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msdump._format import GapCode
from msdump._kernel.regions import is_tensor
from msdump._units import format_size

if TYPE_CHECKING:
    from msdump._store.launch import Argument, Launch


@dataclass(frozen=True)
class Gap:
    code: GapCode
    # The index of the argument, or None if the gap is in the launch as a whole.
    arg: int | None
    message: str
    # For a tensor behind the argument: its index in `members`, at each level.
    member: tuple[int, ...] = ()


def gaps_of(launch: "Launch") -> Iterator[Gap]:
    """Most gaps follow from other fields, so captures from before there were gaps have them too."""
    record = launch._record
    why = f": {record.reason}" if record.reason else ""
    if record.not_run or record.graph is not None:
        yield Gap("not-run", None, f"this call did not run the kernel{why}")
        return
    if record.block is None:
        yield Gap("no-arguments", None, f"its arguments were not recorded{why}")
        return
    args = [each for arg in launch.args for each in arg._with_members()]
    tensors = [arg for arg in args if is_tensor(arg._record) and arg.nbytes and arg.role != "workspace"]
    if any(not (arg._region or arg._record.before) for arg in tensors):
        yield Gap("no-tensors", None, f"its tensors were not saved{why}")
        return
    if any(arg._may_be_output and not _has_outputs(arg) for arg in tensors):
        yield Gap("no-outputs", None, f"its outputs were not saved{why}")
    for arg in args:
        yield from gaps_in(arg)


def gaps_in(arg: "Argument") -> Iterator[Gap]:
    top, *member = arg._path
    if arg.cut:
        seen = f"only the first {format_size(arg.nbytes)} of {arg._label} were seen"
        yield Gap("cut", top, f"{seen}, since its size is a guess inside a memory pool", tuple(member))
    if arg.type_source == "guess":
        yield Gap("guessed-type", top, f"the type of {arg._label} is a guess", tuple(member))


def _has_outputs(arg: "Argument") -> bool:
    return bool(arg._region.after if arg._region else arg._record.after)
