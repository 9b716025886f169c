"""Names and types a captured launch from its kernel's source."""

import dataclasses
import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from msdump._arguments.allocations import Allocations
from msdump._arguments.kernel_parameters import typed_parameters
from msdump._arguments.parameters import TypedParameter, apply_parameters
from msdump._compare.mismatch import Mismatch
from msdump._compare.tensors import compare
from msdump._errors import MsdumpError
from msdump._format import SIMT_PREFIX
from msdump._kernel.elf import read_kernel_file
from msdump._replay.checks import stored
from msdump._replay.engines import find_engine
from msdump._replay.kernel_choice import Source, kernel_from_source, with_installed_types
from msdump._replay.plan import Kernel
from msdump._replay.result import ReplayOutcome
from msdump._replay.source_setup import prepare_given
from msdump._store.launch import StoredLaunch


def parameters_in_source(
    launch: StoredLaunch, source: Source, checkouts: tuple[Path, ...] = ()
) -> tuple[TypedParameter, ...]:
    """The source is compiled, and nothing is run."""
    if launch.arg_block is None:
        raise MsdumpError(f"launch {launch.id} has no recorded arguments for --source to name: {launch.reason}")
    source = with_installed_types(launch, prepare_given(launch, source, checkouts).source)
    with tempfile.TemporaryDirectory(prefix="msdump-names-") as scratch:
        return _parameters_of(kernel_from_source(launch, find_engine("sim"), Path(scratch), source))


def _parameters_of(built: Kernel) -> tuple[TypedParameter, ...]:
    image = Path(built.path).read_bytes()
    return typed_parameters(image, read_kernel_file(image).entries[built.name])


def told_by_source(result: ReplayOutcome, built: Kernel) -> list[Mismatch]:
    """Adds words to the mismatches of unknown type, and changes no verdict.

    The source is what the replay tests, so it may not choose its own tolerance by taking integers for floats.
    """
    try:
        named = with_parameters(result.launch, _parameters_of(built)).tensors
    except MsdumpError:
        return result.mismatches
    # The source may divide the values into more arguments, so a tensor's number may differ.
    twins = {(arg.record.offset, arg.record.data_at, arg.nbytes): arg for arg in named}
    tensors = {arg.path: arg for arg in result.launch.tensors}

    def told(mismatch: Mismatch) -> Mismatch:
        arg = tensors[(mismatch.arg, *mismatch.member)]
        twin = twins.get((arg.record.offset, arg.record.data_at, arg.nbytes))
        if mismatch.dtype or twin is None or twin.name is None:
            return mismatch
        typed = compare(twin, stored(arg.pieces("after")), stored(result.execution.pieces(arg)))
        label = twin.name + f" ({twin.dtype} in the source)" * bool(twin.dtype)
        text = str(dataclasses.replace(typed, name=label, member=())) if typed else None
        return dataclasses.replace(mismatch, by_source=text)

    return list(map(told, result.mismatches))


def with_parameters(launch: StoredLaunch, parameters: Sequence[TypedParameter]) -> StoredLaunch:
    record = launch.record
    origin, find = SIMT_PREFIX.size * bool(record.simt), Allocations(record.allocations).find
    if record.block is None or not parameters:
        return launch
    if (args := apply_parameters(record.block, find, record.args, parameters, origin)) is None:
        raise MsdumpError(
            f"the arguments of launch {launch.id} do not match the layout of the source's parameters. Give the source "
            f"that {launch.kernel_name} was built from, or another --entry"
        )
    return launch.with_record(replace(record, args=args), launch.blobs, launch.signature)
