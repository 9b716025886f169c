"""Reads the expected outputs that the user gives, because none of the imported formats holds outputs."""

from collections.abc import Sequence
from pathlib import Path

from msdump._arguments.block import label
from msdump._arguments.regions import may_be_output
from msdump._errors import MsdumpError
from msdump._format import ArgRecord
from msdump._import.foreign import Answers, Extent, Unusable
from msdump._kernel.dtypes import ITEM_SIZES, numpy_dtype
from msdump._store.arrays import open_npy


def expected_outputs(args: Sequence[ArgRecord], answers: Answers) -> dict[int, Extent]:
    """Returns the expected contents of each output, by its device address."""
    paths = _results_in(answers.results, args) if answers.results else {}
    for wanted, path in answers.expected.items():
        found = [index for index, arg in enumerate(args) if wanted in (str(index), arg.name)]
        if not found or not may_be_output(args[found[-1]]):
            choices = [arg.name or str(index) for index, arg in enumerate(args) if may_be_output(arg)]
            raise Unusable(
                f"--expect {wanted} does not name a tensor that can be an output: choose among {', '.join(choices)}"
            )
        # An output may be named like an input, and comes after it.
        paths[found[-1]] = path
    return {args[index].data_at: _extent(path, args[index], label(args[index], index)) for index, path in paths.items()}


def _results_in(folder: Path, args: Sequence[ArgRecord]) -> dict[int, Path]:
    """The launcher saves each named output as NAME.bin."""
    names = {index: arg.name for index, arg in enumerate(args) if arg.name and arg.access == "out"}
    if not names or any("/" in name or not name.isprintable() for name in names.values()):
        raise Unusable("its outputs have no names, so --results cannot find their files: use --expect ARG=FILE")
    return {index: folder / f"{name}.bin" for index, name in names.items()}


def _extent(path: Path, arg: ArgRecord, name: str) -> Extent:
    if not path.is_file():
        raise MsdumpError(f"{path}, the expected output for {name}, is not a regular file: check the path")
    extent = _array_in(path, arg, name) if path.suffix.lower() == ".npy" else Extent(path, 0, path.stat().st_size)
    if extent.size != arg.data_size:
        raise MsdumpError(
            f"{path} holds {extent.size} bytes, but {name} has {arg.data_size}: give a file that holds exactly the "
            "whole tensor"
        )
    return extent


def _array_in(path: Path, arg: ArgRecord, name: str) -> Extent:
    array = open_npy(path)
    if not array.flags.c_contiguous or not array.dtype.isnative:
        raise MsdumpError(
            f"{path} is not in C order and little-endian: save it again as a C-contiguous, little-endian array"
        )
    # NumPy saves bfloat16 and fp8 as raw bytes.
    is_raw = array.dtype.kind == "V" and array.itemsize == ITEM_SIZES.get(arg.dtype or "")
    if arg.dtype and not is_raw and array.dtype != numpy_dtype(arg.dtype):
        raise MsdumpError(f"{path} holds {array.dtype}, but {name} is {arg.dtype}: convert it")
    if array.ndim > 1 and arg.shape and len(arg.shape) > 1 and list(array.shape) != arg.shape:
        raise MsdumpError(f"{path} has the shape {list(array.shape)}, but {name} has {arg.shape}: reshape it")
    return Extent(path, array.offset, array.nbytes)
