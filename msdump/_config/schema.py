"""The JSON Schema of a session file, derived from the same types that the loader walks."""

import dataclasses
import types
import typing
from pathlib import Path
from typing import Any, Literal

from msdump._arguments.signature import Dimension, DType
from msdump._config.settings import MAX_DEVICES, Command, Condition, Device, KeyRanges, Seconds, Settings, Size
from msdump._config.values import BOOLEANS, MAX_SECONDS
from msdump._kernel.dtypes import ALIASES, ITEM_SIZES
from msdump._units import format_size

Schema = dict[str, Any]

# The loader takes text as typed, but an editor sees `1` as a number and `true` as a boolean.
_TEXT: Schema = {"type": ["string", "number", "boolean"]}
_KEYS: Schema = {"type": ["integer", "string"], "minimum": 0, "pattern": r"^[0-9\s,;-]*$"}
_VALUES: dict[Any, Schema] = {
    str: _TEXT,
    Path: _TEXT | {"minLength": 1},
    int: {"type": "integer", "minimum": 0},
    bool: {"enum": [True, False, *BOOLEANS]},
    Condition: {"type": "string", "pattern": "[<=>]"},
    Size: {
        "type": ["integer", "string"],
        "minimum": 0,
        "pattern": r"^\s*([0-9_]+(\.[0-9]+)?\s*[KkMmGgTt][Ii]?[Bb]?|[0-9_]+\s*([Bb](ytes?)?)?)\s*$",
    },
    Seconds: {
        "type": ["number", "string"],
        "minimum": 0.001,
        "maximum": MAX_SECONDS,
        "pattern": r"^[0-9]*\.?[0-9]+ ?s?$",
    },
    Device: {"type": "integer", "minimum": 0, "maximum": MAX_DEVICES - 1},
    DType: {"enum": [*ITEM_SIZES, *ALIASES]},
    Dimension: {"type": ["integer", "string"], "minimum": 0, "pattern": "^([^-+0-9]|[0-9]+$)"},
}
_DESCRIPTIONS = {
    "Settings": {
        "output": "The capture folder",
        "command": (
            "The program and its arguments, as a list or one line. A command after -- on the command line replaces it"
        ),
        "env": "Environment variables to set for the program",
        "sim": "Run the program on the simulated runtime",
        "mode": (
            "dump saves tensors; trace only lists launches; flight keeps the last launches before a fault or a hang"
        ),
        "profile": "Measure how long each kernel runs",
        "graphs": "Also dump the selected kernels inside graphs, each time a graph runs",
        "select": "Which launches to dump. The others are still listed",
        "trigger": "A selected launch is dumped only if it meets all of these conditions",
        "dump": "What to save of a launch",
        "flight": "Settings that apply when the mode is flight",
        "metadata": "Kernels' .json files, op-info files, or folders that hold them",
        "kernels": (
            "The signature (argument names, types and shapes) for each kernel name or glob. The first match is used"
        ),
    },
    "Select": {
        "kernels": "Globs that match the kernel's entry name or its operator's name",
        "operator": "Globs that match the aclnn call or the operator's type",
        "exclude": "Globs for kernels that are not selected, even if `kernels` matches them",
        "scopes": "Globs that match the names that the program gives to msdump.scope",
        "tiling_keys": "Tiling keys and ranges of tiling keys, such as 1-3;7",
        "devices": "Device numbers",
        "ranks": "Rank numbers. A process that has no rank counts as rank 0",
        "skip": "How many matching launches to skip in each process",
        "count": "The maximum number of launches to dump in each process",
    },
    "Trigger": {
        "nan": "Dump a launch that produces NaN or infinity from finite inputs",
        "dtype": "For nan: the element type to assume for tensors whose type is not known",
        "first": "Dump only the first launch of each kernel, each tiling key or each shape",
        "when": "Conditions on scalars or tiling fields, such as tiling.rows > 128",
        "marks": "Globs that match the messages of mstx ranges",
        "stop": "End the program when enough launches have been captured",
    },
    "DumpSettings": {
        "outputs": "Save the kernel's outputs too",
        "max_bytes": (
            "The maximum size of tensor data to store in the run. The default is 1GiB, and repeated launches may then"
            " use only half of it"
        ),
        "max_guess": "How many bytes to save for a tensor in a memory pool when its size is not known",
        "store": "tensors saves the contents; stats saves only a hash and a few statistics of each tensor",
        "stacks": "Save the host's call stack for each launch",
        "stream_timeout": "Seconds to wait for the stream's earlier work",
        "kernel_timeout": "Seconds to wait for the kernel",
        "wait": (
            "Synchronise the stream before and after each launch, so that the launch is saved when its call returns"
        ),
        "graph_bytes": "The maximum size of device memory that `graphs` uses for its copies, in each process",
        "ring_bytes": (
            "The size of the pinned host memory that receives the copies, in each process. msdump waits for a launch "
            "that needs more"
        ),
    },
    "FlightSettings": {
        "launches": "How many launches to keep, per process",
        "max_bytes": "The size of the pinned host memory for the tensors of the kept launches, in each process",
        "hang_seconds": "A launch that runs for this many seconds counts as hung",
        "outputs": "Also keep the outputs of the launches",
    },
    "Signature": {
        "source": "The source file that replay compiles for the sim engine when --source is not given",
        "args": (
            "The kernel's arguments in order, without those that the runtime adds (the FFTS and overflow addresses)"
        ),
        "tiling": "The struct that names the tiling's fields",
    },
    "ArgSpec": {
        "name": "The argument's name, which must be unique in the signature",
        "kind": "msdump infers this if it is left out. Write value for a number that looks like an address",
        "dtype": "The element type",
        "shape": "Numbers, or names of integer arguments or tiling fields. Needs a dtype",
        "access": (
            "Whether the kernel reads or writes the tensor. A tensor with access in is not saved again after the launch"
        ),
        "role": "Marks the argument as tiling or workspace. Replay does not compare such an argument",
        "pointers": "The byte offsets at which the argument holds device addresses",
    },
    "TilingSpec": {
        "header": "The file that defines the struct",
        "struct": "The name of the struct",
        "include": "Folders to search for the headers that it includes",
    },
}


def session_schema() -> Schema:
    # Draft 7 is the one that editors support best.
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "msdump session file"}
    return head | _schema_of(Settings)


def _schema_of(wanted: Any) -> Schema:
    origin, parameters = typing.get_origin(wanted), typing.get_args(wanted)
    if origin in (typing.Union, types.UnionType):
        return _schema_of(parameters[0])
    if isinstance(wanted, type) and dataclasses.is_dataclass(wanted):
        return _section(wanted)
    if origin is dict:
        values = _schema_of(parameters[1])
        return {"type": "object", "additionalProperties": _or_null(values)}
    if origin is tuple:
        return _one_or_list(_schema_of(parameters[0]))
    if origin is Literal:
        return {"enum": list(parameters)}
    if wanted in (Command, KeyRanges):
        return _one_or_list(_TEXT if wanted is Command else _KEYS)
    return _VALUES[wanted]


def _section(section: Any) -> Schema:
    hints, properties = typing.get_type_hints(section), {}
    for field in dataclasses.fields(section):
        entry: Schema = {"description": _DESCRIPTIONS[section.__name__].get(field.name, field.name)}
        if isinstance(default := field.default, str | int | float):
            entry["default"] = format_size(int(default)) if hints[field.name] is Size else default
        properties[field.name] = entry | _or_null(_schema_of(hints[field.name]))
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}


def _one_or_list(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "array", "items": item}]}


def _or_null(schema: Schema) -> Schema:
    """A key with no value keeps its default."""
    if "enum" in schema:
        return schema | {"enum": [*schema["enum"], None]}
    if "anyOf" in schema:
        return {"anyOf": [*schema["anyOf"], {"type": "null"}]}
    kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    return schema | {"type": list(dict.fromkeys([*kinds, "null"]))}
