"""What a launch's record lacks. Every reader uses this module, so that no reader judges bytes that were not saved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msdump._arguments.block import label, with_members
from msdump._arguments.regions import covering_region, is_tensor, may_be_output, sorted_regions
from msdump._format import ArgRecord, GapCode, LaunchRecord, Region
from msdump._reasons import sentence
from msdump._units import format_size

_REMEDIES: dict[GapCode, str] = {
    "cut": "give the shapes in a signature or raise dump.max_guess and --max-bytes, and capture again",
    "unfollowed-pointers": "give its `pointers` in a signature, and capture again in dump mode",
    "guessed-type": "give the type in a signature",
}


@dataclass(frozen=True)
class Gap:
    code: GapCode
    # The index of the argument, or None if the gap is in the launch as a whole.
    arg: int | None
    message: str
    # For a tensor behind the argument: its index in `members`, at each level.
    member: tuple[int, ...] = ()


def path_of(gap: Gap) -> tuple[int | None, ...]:
    return (gap.arg, *gap.member)


def with_remedy(gap: Gap) -> str:
    return f"{gap.message}: {_REMEDIES[gap.code]}" if gap.code in _REMEDIES else gap.message


def has_run(record: LaunchRecord) -> bool:
    return not record.not_run and (record.graph is None or record.execution is not None)


def launch_gaps(record: LaunchRecord, args: Sequence[ArgRecord]) -> Iterator[Gap]:
    """Most gaps follow from other fields, so a capture does not store them. `args` may come from a later signature."""
    why = f": {sentence(record.reason)}" if record.reason else ""
    if not has_run(record):
        yield Gap("not-run", None, f"this call did not run the kernel{why}")
        return
    if record.block is None:
        yield Gap("no-arguments", None, f"its arguments were not recorded{why}")
        return
    # A later signature does not change what a fingerprint covers.
    stored = args if record.dump else record.args
    tensors = [arg for arg in with_members(stored) if is_tensor(arg) and arg.data_size and arg.role != "workspace"]
    regions = sorted_regions(record)
    if record.dump is None and not all(arg.before for arg in tensors):
        yield Gap("no-tensors", None, f"its tensors were not saved{why}")
    elif not all(_has_outputs(regions, arg) for arg in tensors if may_be_output(arg)):
        yield Gap("no-outputs", None, f"its outputs were not saved{why}")
    yield from argument_gaps(stored)


def argument_gaps(args: Sequence[ArgRecord]) -> Iterator[Gap]:
    for index, arg in enumerate(args):
        yield from _gaps_in(arg, index, (), label(arg, index))


def _gaps_in(arg: ArgRecord, index: int, member: tuple[int, ...], name: str) -> Iterator[Gap]:
    if arg.cut:
        seen = f"only the first {format_size(arg.data_size)} of {name} were seen"
        is_guess = arg.size_source == "allocation"
        cause = (
            "its size is a guess inside a memory pool" if is_guess else "its copy used the size of an earlier launch"
        )
        yield Gap("cut", index, f"{seen}, since {cause}", member)
    if arg.unfollowed:
        yield Gap("unfollowed-pointers", index, f"{name} may hold device addresses that were not followed", member)
    if arg.type_source == "guess":
        yield Gap("guessed-type", index, f"the type of {name} is a guess", member)
    for number, each in enumerate(arg.members):
        yield from _gaps_in(each, index, (*member, number), f"{name}[{number}]")


def _has_outputs(regions: Sequence[Region], arg: ArgRecord) -> bool:
    region = covering_region(regions, arg.data_at)
    return bool(region.after if region else arg.after)
