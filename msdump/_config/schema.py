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
        "command": "The program, as a list or one line. What follows -- wins",
        "env": "Variables to set for the program",
        "sim": "Run the program on the simulated runtime",
        "mode": "dump saves tensors; trace only lists launches; flight keeps the last ones",
        "profile": "Time each launch",
        "graphs": "Dump the selected kernels of graphs too, at each execution",
        "select": "Which launches to dump. The others are still listed",
        "trigger": "Of the selected launches, dump only those that meet all of these",
        "dump": "What to save of a launch",
        "flight": "For mode: flight",
        "metadata": "Sidecars, op-info files, or folders that hold them",
        "kernels": "Signatures, by glob. The first match wins",
    },
    "Select": {
        "kernels": "Globs on the entry or operator name",
        "operator": "Globs on the aclnn call or the operator's type",
        "exclude": "Globs that win over kernels",
        "scopes": "Globs on the names that the program gives to msdump.scope",
        "tiling_keys": "Keys and ranges, such as 1-3;7",
        "devices": "Device numbers",
        "ranks": "Ranks. A process with none counts as 0",
        "skip": "Launches to pass over per process, after the filters",
        "count": "The most launches to dump per process",
    },
    "Trigger": {
        "nan": "The launch makes NaN or infinity out of finite inputs",
        "dtype": "For nan: the type of tensors that have none",
        "first": "Only the first launch of each",
        "when": "Conditions, such as tiling.rows > 128",
        "marks": "Globs on the messages of mstx ranges",
        "stop": "End the program once enough is captured",
    },
    "DumpSettings": {
        "outputs": "Save the kernel's outputs too",
        "max_bytes": "The most tensor data to store in the run; by default 1GiB, of which repeats may get only half",
        "max_guess": "How much to save behind a pointer into a memory pool, if nothing gives its size",
        "store": "stats keeps only a hash and a few numbers per tensor",
        "stacks": "Save where in the program each launch was made",
        "stream_timeout": "Seconds to wait for the stream's earlier work",
        "kernel_timeout": "Seconds to wait for the kernel",
        "wait": "Synchronise the stream around each launch, so that it is in the capture when its call returns",
        "graph_bytes": "The most device memory that `graphs` takes for its copies, per process",
        "ring_bytes": "The pinned memory that copies land in, per process. A larger launch is waited for",
    },
    "FlightSettings": {
        "launches": "How many launches to keep, per process",
        "max_bytes": "The pinned memory for their tensors, per process",
        "hang_seconds": "A launch that runs for this long is taken to hang",
        "outputs": "Keep their outputs too",
    },
    "Signature": {
        "source": "What replay compiles on the sim engine when there is no --source",
        "args": "The arguments in order, without the runtime's system slots",
        "tiling": "The struct that names the tiling's fields",
    },
    "ArgSpec": {
        "name": "Unique in the signature",
        "kind": "Inferred when omitted; value overrules a number that looks like an address",
        "dtype": "The element type",
        "shape": "Numbers, or names of integer arguments or tiling fields. Needs a dtype",
        "access": "An in tensor is not saved again after the launch",
        "role": "Neither is compared on replay",
        "pointers": "The byte offsets at which the argument holds device addresses",
    },
    "TilingSpec": {
        "header": "The file that defines the struct",
        "struct": "Its name",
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
