"""Runs a NumPy function in place of the kernel."""

import contextlib
import inspect
import multiprocessing
import runpy
import sys
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from msdump._errors import CannotReplay, MsdumpError
from msdump._replay.execution import Execution, Variation
from msdump._replay.plan import MemoryFile, starting_bytes
from msdump._store.argument import StoredArgument
from msdump._store.launch import StoredLaunch
from msdump._store.torch_tensors import as_array

Model = Callable[..., Any]


def split_model(spec: str) -> tuple[str, str]:
    """The file and the function's name."""
    file, _, name = spec.rpartition(":")
    if not file or not name.isidentifier():
        raise MsdumpError(f"{spec!r} does not name a function: write FILE.py:FUNCTION")
    return file, name


def load_model(spec: str | Model) -> Model:
    if not isinstance(spec, str):
        return spec
    file, name = split_model(spec)
    # As when it is run as a script, it can import the files beside it.
    if (folder := str(Path(file).absolute().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            function = runpy.run_path(file).get(name)
    except (Exception, SystemExit) as error:
        raise MsdumpError(f"cannot load {file}: {described_error(error, __file__)}") from error
    if not callable(function):
        raise MsdumpError(f"{file} defines no function {name}")
    return function  # type: ignore[no-any-return]


class ModelExecutor:
    """The function names the arguments that it wants. It writes into them, or returns the outputs."""

    def __init__(self, launch: StoredLaunch, model: Model, timeout: float) -> None:
        self._timeout = timeout
        self._launch = launch
        self._model = model
        self._named = {f"arg{arg.index}": arg for arg in launch.args}
        # An output may be named like an input; the input keeps the name.
        for arg in launch.args:
            if arg.name and arg.name not in self._named:
                self._named[arg.name] = self._named.pop(f"arg{arg.index}")
        self._named = dict(sorted(self._named.items(), key=lambda item: item[1].index))
        fields = launch.tiling.fields if launch.tiling else {}
        # What else the function may ask for, unless an argument has the name.
        self._extras = {"tiling": fields, "block_dim": launch.block_dim, "tiling_key": launch.tiling_key}
        if fields and "tiling" in self._named:
            raw = self._named.pop("tiling")
            self._named[f"arg{raw.index}"] = raw
        parameters = inspect.signature(model).parameters.values()
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        asked = {parameter.name for parameter in parameters}
        # A function that was written before the arguments had names asks for them by number.
        self._named |= {name: arg for arg in launch.args if (name := f"arg{arg.index}") in asked - self._named.keys()}
        self._wanted = [name for name in self._named if takes_all or name in asked]
        self._extras = {name: value for name, value in self._extras.items() if name in asked - self._named.keys()}
        try:
            inspect.signature(model).bind(**dict.fromkeys(self._wanted), **self._extras)
        except TypeError as error:
            raise CannotReplay(
                f"the model's parameters do not match the launch ({error}), whose arguments are: "
                f"{', '.join(self._named)}"
            ) from error

    def run(self, folder: Path, variation: Variation) -> Execution:
        assert self._launch.record.dump is not None
        regions, inverted = self._launch.record.dump.regions, variation.inverted_ranges
        memory = MemoryFile(folder, regions)
        memory.write((region, starting_bytes(self._launch.blobs, region, inverted)) for region in regions)
        run = Execution(folder, memory=memory)
        # A child can be timed out and may crash. A forked one needs no pickling, so a lambda will do.
        outcome = folder / "model-outcome"
        child = multiprocessing.get_context("fork").Process(target=self._call, args=(run, outcome))
        child.start()
        try:
            child.join(self._timeout)
            if child.exitcode is None:
                return Execution(folder, f"the model was still running after {self._timeout:g} s (--timeout)")
        finally:
            child.kill()
            child.join()
        if not outcome.exists():
            return Execution(folder, f"the model ended its process with status {child.exitcode}")
        failure = outcome.read_text(encoding="utf-8")
        return Execution(folder, failure) if failure else run

    def _call(self, execution: Execution, outcome: Path) -> None:
        sys.stdout = sys.stderr
        failure = ""
        try:
            returned = self._model(**{n: _value(self._named[n], execution) for n in self._wanted}, **self._extras)
            for name, output in self._outputs(returned).items():
                array = as_array(output)
                if name not in self._named or (tensor := execution.mapped(self._named[name], "r+")) is None:
                    raise ValueError(f"it returned {name!r}, which is not one of the launch's tensors")
                if np.size(array) != tensor.size:
                    raise ValueError(
                        f"it returned {np.size(array)} elements for {name}, which has {tensor.size} of {tensor.dtype}. "
                        "A signature (-c) gives tensors their types and shapes"
                    )
                tensor[...] = np.reshape(array, tensor.shape)
        except Exception as error:
            failure = f"the model failed: {described_error(error, __file__)}"
        outcome.write_text(failure, encoding="utf-8", errors="backslashreplace")

    def _outputs(self, returned: object) -> Mapping[str, Any]:
        given = [self._named[name] for name in self._wanted]
        if returned is None and not any(each.may_be_output for arg in given for each in arg.with_members()):
            raise ValueError("it returned nothing, and none of its parameters is an output that it could write into")
        if returned is None or isinstance(returned, Mapping):
            return returned or {}
        names = [name for name, arg in self._named.items() if arg.access in ("out", "inout")]
        arrays = returned if isinstance(returned, tuple) else (returned,)
        if len(arrays) != len(names):
            raise ValueError(
                f"it returned {len(arrays)} arrays, but {len(names)} tensors are declared as outputs: return a dict "
                "that maps names to arrays"
            )
        return dict(zip(names, arrays, strict=True))


def _value(arg: StoredArgument, execution: Execution) -> object:
    if arg.kind == "pointer":
        return execution.mapped(arg, "r+")
    if arg.kind == "list":
        return [execution.mapped(member, "r+") for member in arg.members]
    array = arg.before()
    return array[0] if array is not None and arg.dtype and array.shape == (1,) else array


def described_error(error: BaseException, caller: str) -> str:
    """With its line in the user's code, which the file `caller` has called."""
    ours = (caller, runpy.__file__, contextlib.__file__)
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if f.filename not in ours and Path(f.filename).exists()
    ]
    return f"{type(error).__name__}: {error}" + (f" ({frames[0].filename}:{frames[0].lineno})" if frames else "")
