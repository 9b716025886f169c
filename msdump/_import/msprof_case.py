"""The test case of `msprof op [simulator] --config`."""

import math
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from msdump import _reasons as reasons
from msdump._format import MAX_RANK, Count, Reason
from msdump._import.documents import convert
from msdump._import.files import Files
from msdump._import.foreign import Argument, Buffer, ForeignLaunch, Null, System, Unusable, check_count, check_size
from msdump._import.launcher import magic_named, workspace
from msdump._kernel.dtypes import ALIASES, ITEM_SIZES

CASES_KEY = "test_cases"

# The launcher regroups the parameters in this order.
_ORDER = ("fftsAddr", "input", "output", "workspace", "tiling")
_ONLY_ONE = ("fftsAddr", "workspace", "tiling")
_ABSENT = "null"

_Int32 = Annotated[int, Meta(ge=0, lt=1 << 31)]


class _File(Struct):
    test_cases: list[dict[str, Any]]
    kernel_name: str | None = None
    kernel_path: str | None = None
    magic: str | None = None
    mode: str = ""
    blockdim: _Int32 | None = None
    device_id: _Int32 = 0
    tiling_key: Count | None = None
    output_data_path: str = ""
    simulator_dump_path: str = ""


class _Case(Struct):
    param_desc: list[dict[str, Any]]
    case_name: str = ""


class _Parameter(Struct):
    param_type: str
    name: str | None = None
    type: str | None = None
    shape: Annotated[list[Count], Meta(max_length=MAX_RANK)] | None = None
    data_path: str | None = None
    user_workspace_size: Count | None = None
    tiling_data_size: Count | None = None
    tiling_data_path: str | None = None
    data_size: Count | None = None

    def required(self, key: str) -> Any:
        if (value := getattr(self, key)) is None:
            raise Unusable(f"the {' '.join(filter(None, (self.param_type, self.name)))} has no {key}: add it")
        return value


def read_msprof_case(path: Path, document: dict[str, Any], files: Files) -> ForeignLaunch:
    notes: list[Reason] = []
    file = convert(document, _File, notes)
    if len(file.test_cases) != 1:
        raise Unusable(f"it has {len(file.test_cases)} test cases, but `msprof op` accepts only one: keep exactly one")
    if (file.tiling_key or 0) >> 64:
        raise Unusable("tiling_key does not fit in 64 bits: correct it")
    described = convert(file.test_cases[0], _Case, notes, f"in {CASES_KEY}, ").param_desc
    check_count(len(described))
    parameters = [convert(each, _Parameter, notes, f"in param_desc[{at}], ") for at, each in enumerate(described)]
    if any(parameter.param_type == "output" and parameter.data_path for parameter in parameters):
        notes.append(reasons.OUTPUT_PATH_UNUSED)
    if file.blockdim is None:
        notes.append(reasons.NO_BLOCKDIM)
    return ForeignLaunch(
        "msprof op case",
        path,
        [_argument(parameter, files) for parameter in _as_launched(parameters, notes)],
        kernel=file.kernel_name,
        tiling_key=file.tiling_key,
        block_dim=1 if file.blockdim is None else file.blockdim or None,
        binary=file.kernel_path,
        magic=magic_named(file.magic),
        device=file.device_id,
        notes=notes,
    )


def _as_launched(parameters: list[_Parameter], notes: list[Reason]) -> list[_Parameter]:
    kinds = [parameter.param_type for parameter in parameters]
    if unknown := [kind for kind in kinds if kind not in _ORDER]:
        raise Unusable(f"{unknown[0][:40]!r} is not a param_type: write one of {', '.join(_ORDER)}")
    if kinds != sorted(kinds, key=_ORDER.index):
        notes.append(reasons.REORDERED.given(", ".join(_ORDER)))
    launched = []
    for kind in _ORDER:
        group = [parameter for parameter in parameters if parameter.param_type == kind]
        if kind in _ONLY_ONE and len(group) > 1:
            notes.append(reasons.ONLY_LAST_USED.given(len(group), kind))
        launched += group[-1:] if kind in _ONLY_ONE else group
    return launched


def _argument(parameter: _Parameter, files: Files) -> Argument:
    kind = parameter.param_type
    if kind == "fftsAddr":
        return System("ffts")
    if kind == "workspace":
        return workspace(parameter.required("user_workspace_size"))
    if kind == "tiling":
        tiling = files.whole(parameter.required("tiling_data_path"), parameter.required("tiling_data_size"))
        return Buffer(tiling.size, tiling, role="tiling")
    if kind == "input" and parameter.required("data_path") == _ABSENT:
        return Null(parameter.name)
    written, shape = parameter.required("type"), parameter.required("shape")
    if (dtype := ALIASES.get(written, written)) not in ITEM_SIZES:
        raise Unusable(f"{written[:40]!r} is not a type: write one of {', '.join(ITEM_SIZES)}")
    size = math.prod(shape) * ITEM_SIZES[dtype]
    check_size(max(size, *shape, 0), f"the {kind} {parameter.name}")
    if kind == "input":
        # An input is any buffer with contents, and the kernel may write it.
        return Buffer(size, files.whole(parameter.required("data_path"), size), parameter.name, dtype, shape)
    return Buffer(size, None, parameter.name, dtype, shape, access="out")
