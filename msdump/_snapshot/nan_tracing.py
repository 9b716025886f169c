"""Gives the check for NaN a launch's tensors, from memory as it was before and after the kernel."""

from msdump._arguments.regions import may_be_output
from msdump._format import ArgRecord
from msdump._snapshot.memory import Memory
from msdump._store.arrays import batches
from msdump._store.nan_birth import NanTrace


def trace_in_memory(inputs: Memory, outputs: Memory, arg: ArgRecord, dtype: str) -> NanTrace:
    trace, extents = NanTrace(), [(arg.data_at, arg.data_size)]
    with inputs.chunks(extents) as before, (outputs if may_be_output(arg) else inputs).chunks(extents) as after:
        for pair in zip(batches(before, dtype), batches(after, dtype), strict=True):
            trace.add(arg, *pair)
    return trace
