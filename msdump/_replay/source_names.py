"""Names and types a captured launch from its kernel's source. The source is compiled, and nothing is run."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from msdump._arguments.allocations import Allocations
from msdump._arguments.kernel_parameters import typed_parameters
from msdump._arguments.parameters import TypedParameter, apply_parameters
from msdump._errors import MsdumpError
from msdump._format import SIMT_PREFIX
from msdump._kernel.elf import read_kernel_file
from msdump._replay.engines import find_engine
from msdump._replay.kernel_choice import Source, kernel_from_source, with_installed_types
from msdump._replay.source_setup import prepare_given
from msdump._store.launch import StoredLaunch


def parameters_in_source(
    launch: StoredLaunch, source: Source, checkouts: tuple[Path, ...] = ()
) -> tuple[TypedParameter, ...]:
    if launch.arg_block is None:
        raise MsdumpError(f"launch {launch.id} has no recorded arguments for --source to name: {launch.reason}")
    source = with_installed_types(launch, prepare_given(launch, source, checkouts).source)
    with tempfile.TemporaryDirectory(prefix="msdump-names-") as scratch:
        built = kernel_from_source(launch, find_engine("sim"), Path(scratch), source)
        image = Path(built.path).read_bytes()
    return typed_parameters(image, read_kernel_file(image).entries[built.name])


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
