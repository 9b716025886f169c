"""Completes a launch from its binary and the user's answers, and asks for all that is still missing at once."""

from msdump import _reasons as reasons
from msdump._arguments.block import WORD
from msdump._import.binary import Binary, NoBinary, read_binary
from msdump._import.block import slot_offsets
from msdump._import.files import Files
from msdump._import.foreign import (
    MAX_LAUNCH_BYTES,
    Answers,
    Buffer,
    ForeignLaunch,
    Gap,
    Scalar,
    System,
    Unusable,
    check_count,
)
from msdump._kernel.names import without_mix_suffix

_FFTS = System("ffts")
_PLAUSIBLE_ADDRESSES = range(1 << 32, 1 << 48)
_MAX_NAME_CHARACTERS = 4096
_MAX_LISTED = 8


def complete(launch: ForeignLaunch, answers: Answers, files: Files, with_binary: bool) -> Binary | None:
    check_count(len(launch.args))
    if sum(buffer.size for buffer in launch.buffers) > MAX_LAUNCH_BYTES:
        raise Unusable(f"its buffers add up to more than the limit of {MAX_LAUNCH_BYTES >> 30} GiB: check their sizes")
    launch.kernel = answers.kernel or launch.kernel
    launch.block_dim = answers.block_dim or launch.block_dim
    if answers.tiling_key is not None:
        launch.tiling_key = answers.tiling_key

    needed = [] if launch.block_dim else ["--block-dim N"]
    binary = None
    try:
        binary = read_binary(launch, answers, files) if with_binary else None
    except NoBinary as question:
        needed.append(str(question))
    if binary:
        launch.kernel = binary.entry.name
        if launch.tiling_key is None or answers.kernel:
            launch.tiling_key = launch.tiling_key if binary.entry.tiling_key is None else binary.entry.tiling_key
    elif launch.kernel:
        launch.kernel = without_mix_suffix(launch.kernel)
    elif not with_binary:
        needed.append("--kernel NAME")
    if len(launch.kernel or "") > _MAX_NAME_CHARACTERS or not (launch.kernel or "").isprintable():
        raise Unusable("the kernel's name is too long or not printable: give another with --kernel")

    _place_system_slots(launch, answers, binary)
    _place_answers(launch, answers)
    needed += _missing_arguments(launch, binary)
    if needed:
        raise Unusable(f"the {launch.kind} lacks some facts that a launch needs: give {' and '.join(needed)}")
    _note_doubts(launch, binary)
    return binary


def _place_system_slots(launch: ForeignLaunch, answers: Answers, binary: Binary | None) -> None:
    args = launch.args
    gets_sync_address = binary is not None and binary.gets_sync_address
    if not launch.has_every_slot:
        if args[:1] != [_FFTS] and (answers.ffts or (launch.uses_args_handle and gets_sync_address)):
            args.insert(0, _FFTS)
        return
    is_free = isinstance(args[0], Gap | Scalar)
    if answers.ffts and not is_free:
        raise Unusable("its first slot holds a tensor, not the FFTS sync address: leave out --ffts")
    slots = binary.slots if binary else ()
    if is_free and (answers.ffts or (gets_sync_address and not slots)):
        args[0] = _FFTS
    for number, slot in enumerate(slots[: len(args)]):
        if slot.role in ("ffts", "overflow") and isinstance(args[number], Gap | Scalar):
            args[number] = _FFTS if slot.role == "ffts" else System("overflow")


def _place_answers(launch: ForeignLaunch, answers: Answers) -> None:
    args, first = launch.args, _first_argument(launch)
    for number, given in sorted(answers.args.items()):
        at = first + number
        if at > len(args):
            raise Unusable(
                f"it has {len(args) - first} arguments, so --arg {number} would leave a gap: also give the arguments "
                "before it"
            )
        if not launch.has_every_slot:
            args.insert(at, given)
            continue
        if at < len(args) and not isinstance(args[at], Gap | Scalar):
            raise Unusable(f"it already holds argument {number}: leave out --arg {number}")
        is_narrow = isinstance(given, Scalar) and len(given.data) < WORD
        args[at : at + 1] = [
            Scalar(given.data.ljust(WORD, b"\0")) if isinstance(given, Scalar) and is_narrow else given
        ]


def _missing_arguments(launch: ForeignLaunch, binary: Binary | None) -> list[str]:
    args, first = launch.args, _first_argument(launch)
    if gaps := [at - first for at, arg in enumerate(args) if isinstance(arg, Gap)]:
        flags = " ".join(f"--arg {number}=VALUE" for number in gaps[:_MAX_LISTED]) + " ..." * (len(gaps) > _MAX_LISTED)
        or_ffts = ", or --ffts if the first slot is the FFTS sync address" * isinstance(args[0], Gap)
        return [f"{flags} (such as null or int64:4{or_ffts})"]
    if binary is None:
        return []
    # The runtime adds this one itself, so no dump has it.
    if [slot.role for slot in binary.slots[-1:]] == ["overflow"] and slot_offsets(args)[-1] == WORD * (
        len(binary.slots) - 1
    ):
        args.append(System("overflow"))
    given, wanted = slot_offsets(args)[-1], binary.argument_bytes or WORD * len(binary.slots)
    if given < wanted:
        return [
            f"--arg N=VALUE for each scalar, for example --arg {len(args) - first}=int64:4 ({launch.kernel} takes "
            f"{wanted} bytes of arguments, and has {given})"
        ]
    return []


def _note_doubts(launch: ForeignLaunch, binary: Binary | None) -> None:
    args = [arg for arg in launch.args if not isinstance(arg, System)]
    words = {
        at: int.from_bytes(arg.data, "little")
        for at, arg in enumerate(args)
        if isinstance(arg, Scalar) and not arg.dtype
    }
    if addresses := [str(at) for at, word in words.items() if word in _PLAUSIBLE_ADDRESSES]:
        launch.notes.append(reasons.LOOSE_ADDRESSES.given(", ".join(addresses)))
    if blank := [
        arg.name or f"argument {at}" for at, arg in enumerate(args) if isinstance(arg, Buffer) and not arg.contents
    ]:
        launch.notes.append(reasons.UNINITIALISED.given(", ".join(blank)))
    if binary and not launch.has_every_slot and any(slot.form != "direct" for slot in binary.slots):
        launch.notes.append(reasons.NO_MEMBERS)
    if not (binary and (binary.argument_bytes or binary.slots)):
        launch.notes.append(reasons.SCALARS_MAY_BE_MISSING)


def _first_argument(launch: ForeignLaunch) -> int:
    """Users number the arguments as `show` does, without the sync address."""
    return int(launch.args[:1] == [_FFTS])
