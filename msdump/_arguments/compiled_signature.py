"""The signature of a kernel that msdump built into a program, which the user then need not write."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from msdump._arguments.block import MIN_ALIGNMENT, align
from msdump._arguments.signature import ArgSpec, Dimension, DType, Signature
from msdump._format import ArgRecord
from msdump._kernel.parameters import Parameter


def with_compiled_arguments(given: Signature | None, parameters: Sequence[Parameter]) -> Signature | None:
    """The user's own arguments win."""
    if any(parameter.name for parameter in parameters) and not (given and (given.args or given.tiling)):
        # A damaged object may repeat a name.
        with suppress(ValueError):
            return replace(given or Signature(), args=tuple(_specs(parameters)))
    return given


def without_stray_pointers(compiled: Signature, args: Sequence[ArgRecord]) -> Signature:
    """Programs pass any word for a pointer that the kernel does not use, which is no reason to refuse a dump."""
    strays = {arg.name for arg in args if arg.kind == "pointer" and arg.size_source == "unknown"}
    if not strays:
        return compiled
    specs = (
        ArgSpec(spec.name, "value", DType("uint64")) if spec.kind == "pointer" and spec.name in strays else spec
        for spec in compiled.args
    )
    return replace(compiled, args=tuple(specs))


def _specs(parameters: Sequence[Parameter]) -> Iterator[ArgSpec]:
    end = 0
    for parameter in parameters:
        dtype = DType(parameter.dtype) if parameter.dtype else None
        if parameter.is_pointer or dtype:
            yield ArgSpec(parameter.name, "pointer" if parameter.is_pointer else "value", dtype)
        else:
            # A signature has no structs, so this one is an array, and its padding is an argument.
            if gap := max(parameter.offset - align(end, MIN_ALIGNMENT), 0):
                yield _array(None, gap)
            yield _array(parameter.name, parameter.size)
        end = parameter.offset + parameter.size


def _array(name: str | None, size: int) -> ArgSpec:
    dtype, count = ("uint8", size) if size % MIN_ALIGNMENT else ("uint32", size // MIN_ALIGNMENT)
    return ArgSpec(name, "value", DType(dtype), (Dimension(str(count)),))
