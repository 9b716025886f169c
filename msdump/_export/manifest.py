"""Names the files of a launch's arguments, and writes the `launch.json` that describes those files."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from msdump._export.folders import safe_name
from msdump._store.argument import StoredArgument
from msdump._store.gaps import with_remedy
from msdump._store.launch import StoredLaunch


def file_stems(launch: StoredLaunch) -> list[str]:
    """Returns one file stem for each argument. The stems differ even on a file system that ignores case."""
    names = [safe_name(arg.name or "").strip("_") for arg in launch.args]
    uses = Counter(name.lower() for name in names) + Counter(f"arg{index}" for index in range(len(names)))
    return [name if name and uses[name.lower()] == 1 else f"arg{index}" for index, name in enumerate(names)]


def manifest(launch: StoredLaunch, files: Mapping[StoredArgument, Mapping[str, Any]]) -> bytes:
    """Returns the text of `launch.json`. `files` holds the extra facts that the format adds to each argument."""

    def describe(arg: StoredArgument) -> dict[str, Any]:
        names = ("index", "name", "kind", "dtype", "shape", "format", "nbytes", "size_source", "access", "role")
        members = {"members": list(map(describe, arg.members))} if arg.members else {}
        return {**{name: getattr(arg, name) for name in names}, **files.get(arg, {}), **members}

    names = ("id", "kernel", "block_dim", "tiling_key", "attributes", "device", "rank", "error", "reason", "notes")
    facts = {name: getattr(launch, name) for name in names}
    return json_text({**facts, "soc": launch.process.soc, "args": list(map(describe, launch.args))})


def json_text(value: object) -> bytes:
    return json.dumps(_finite(value), indent=2).encode() + b"\n"


def _finite(value: Any) -> Any:
    """JSON has no NaN, infinity or complex numbers, so those become strings."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    is_foreign = isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value))
    return str(value) if is_foreign else value


def gap_remarks(launch: StoredLaunch) -> list[str]:
    return [f"{launch.kernel_name}: {with_remedy(gap)}" for gap in launch.gaps if gap.arg is not None]
