"""Findings that show only when a kernel runs again on other memory, each with its line."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from msdump._compare.tensors import bits_differ
from msdump._kernel.dtypes import numpy_dtype
from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._replay.findings import Finding
from msdump._replay.places import spelled
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Pieces, batches

# A tensor that the program described at the same address may be another view than the kernel's.
UNCERTAIN_SIZES = ("allocation", "aclCreateTensor")

# Large and positive in every type, where the usual byte is negative or NaN.
_OTHER_STALE_BYTE = 0x71
_MAX_OTHER_READS = 4


class OutputChecks:
    def __init__(
        self, tensors: Sequence[StoredArgument], run: Execution, another_run: AnotherRun, same_kernel: bool
    ) -> None:
        assert run.observations is not None
        self._tensors = tensors
        self._numbers = {arg: number for number, arg in enumerate(tensors)}
        self._outputs = [arg for arg in tensors if arg.may_be_output and arg.nbytes]
        self._run = run
        self._same_kernel = same_kernel
        self._observations = run.observations
        self._another_run = another_run

    def findings(self) -> Iterator[Finding]:
        yield from self._unwritten()
        yield from self._uninitialized()
        for arg in self._tensors:
            others = (other for other in self._tensors if other is not arg)
            if arg.role == "workspace" and arg.nbytes and not any(overlap(arg, other) for other in others):
                source = f"what {arg.label} held before the launch"
                yield from self._dependence("uninitialized-workspace", source, Variation(inverted=[arg]))

    def _uninitialized(self) -> Iterator[Finding]:
        local = Variation(stale_byte=_OTHER_STALE_BYTE)
        if self._observations.is_from_engine:
            # One run settles the usual case, in which the result depends on neither.
            both = replace(local, stack_byte=_OTHER_STALE_BYTE, is_brief=True)
            with self._another_run("checking whether the result depends on uninitialised values", both) as other:
                if other.failure is None and self._first_difference(other) is None:
                    return
            yield from self._unset_variables()
        elif not self._observations.first("uses-local-memory"):
            return
        yield from self._dependence("uninitialized-local", "local memory that the kernel never wrote", local)

    def _unset_variables(self) -> Iterator[Finding]:
        variation = Variation(stack_byte=_OTHER_STALE_BYTE, is_brief=True)
        with self._another_run("checking whether the result depends on variables", variation) as other:
            difference = None if other.failure is not None else self._first_difference(other)
        if other.observations is None:
            return
        if not (reads := other.observations.each("unset-read")):
            # A struct that is copied whole, or read inside a call, shows no single read.
            if difference:
                yield from self._dependence("uninitialized-variable", "a variable that was never set", variation)
            return
        if other.failure is not None:
            effect = "the kernel fails when the variable holds another value"
        elif difference:
            effect = f"the value at offset {difference[1]} of {difference[0].label} depends on that variable"
        else:
            return
        first, *rest = dict.fromkeys(map(other.observations.place_of, reads))
        more = f". The cause may also be such a read at {', '.join(map(spelled, rest[:_MAX_OTHER_READS]))}" * bool(rest)
        yield Finding(
            "uninitialized-variable", f"this line reads a variable that was never set, and {effect}{more}", *first
        )

    def _unwritten(self) -> Iterator[Finding]:
        suspects = [arg for arg in self._outputs if self._untouched(arg, probe=None)]
        if not suspects:
            return
        with self._another_run("checking that the outputs are written", Variation(inverted=suspects)) as probe:
            for arg in suspects:
                if probe.failure is None and (untouched := self._untouched(arg, probe)):
                    offset, size = untouched
                    message = f"{size} of the {arg.nbytes} bytes of {arg.label} are never written"
                    message += "" if self._must_be_whole(arg) else " although the expected result changes them"
                    kinds = ("first-write", "first-reference", "first-binding")
                    seen = self._observations.first(*kinds, tensor=self._numbers[arg])
                    place = self._observations.place_of(seen)
                    yield Finding("unwritten-output", f"{message}, the first at offset {offset}", *place)

    def _must_be_whole(self, arg: StoredArgument) -> bool:
        # An atomic copy adds to whichever elements it needs to.
        is_atomic = self._observations.first("first-atomic", tensor=self._numbers[arg])
        return arg.access == "out" and arg.size_source not in UNCERTAIN_SIZES and not is_atomic

    def _untouched(self, arg: StoredArgument, probe: Execution | None) -> tuple[int, int] | None:
        """Returns the first offset and the size of the bytes that should be written but stay unchanged, also in
        `probe`.
        """
        captured = arg.pieces("after")
        is_whole = self._must_be_whole(arg)
        # Otherwise the measure is what the captured kernel wrote, which says nothing about that same kernel.
        if not is_whole and (captured is None or self._same_kernel):
            return None
        streams = (
            arg.pieces("before"),
            self._run.pieces(arg),
            captured or arg.pieces("before"),
            (probe or self._run).pieces(arg),
        )
        first, count, done = None, 0, 0
        for before, got, wanted, probed in zip(*(batches(stored(s), arg.dtype) for s in streams), strict=True):
            kept = ~bits_differ(before, got)
            if not is_whole:
                kept &= bits_differ(before, wanted)
            if probe:
                kept &= ~bits_differ(np.invert(before.view(np.uint8)).view(before.dtype), probed)
            if first is None and kept.any():
                first = done + int(kept.argmax())
            count += int(kept.sum())
            done += kept.size
        item = numpy_dtype(arg.dtype).itemsize
        return None if first is None else (first * item, count * item)

    def _dependence(self, kind: str, source: str, variation: Variation) -> Iterator[Finding]:
        if not self._outputs:
            return
        with self._another_run(f"checking whether the result depends on {source}", variation) as other:
            if other.failure is not None and other.observations is not None:
                fatal = next((seen for seen in other.observations.all if seen.is_fatal), None)
                message = f"the kernel fails with other values in {source}: {fatal.message if fatal else other.failure}"
                yield Finding(kind, message, *other.observations.place_of(fatal))
                return
            difference = self._first_difference(other)
        if difference is None:
            return
        arg, offset = difference
        with self._another_run(
            "finding the line that writes it", Variation(watched=arg.record.data_at + offset)
        ) as again:
            # A kernel that differs from itself proves nothing.
            if again.failure is None and again.observations is not None and self._first_difference(again) is None:
                writer = again.observations.first("last-writer")
                subject = f"{writer.message}the value written at" if writer else "the value at"
                message = f"{subject} offset {offset} of {arg.label} depends on {source}"
                yield Finding(kind, message, *again.observations.place_of(writer))

    def _first_difference(self, other: Execution) -> tuple[StoredArgument, int] | None:
        for arg in self._outputs:
            offset = 0
            for ours, theirs in zip(
                *(batches(stored(run.pieces(arg)), arg.dtype) for run in (self._run, other)), strict=True
            ):
                if (differs := bits_differ(ours, theirs)).any():
                    return arg, offset + int(differs.argmax()) * ours.itemsize
                offset += ours.nbytes
        return None


def stored(pieces: Pieces | None) -> Pieces:
    assert pieces is not None
    return pieces


def overlap(first: StoredArgument, second: StoredArgument) -> bool:
    a, b = first.record, second.record
    return a.data_at < b.data_at + b.data_size and b.data_at < a.data_at + a.data_size
