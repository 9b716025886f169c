"""Capture Ascend kernel launches and replay them offline.

The names in `__all__` and in `msdump.testing` are the public API.
Every module that starts with an underscore is private.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from msdump._api.capture import Capture
    from msdump._api.diff import Difference, DiffResult, diff
    from msdump._api.launch import ArgsHandleContext, Argument, Launch
    from msdump._api.replay import ReplayResult, replay, replay_all
    from msdump._compare.mismatch import Mismatch
    from msdump._errors import MsdumpError
    from msdump._replay.findings import Finding
    from msdump._replay.report import ReplayReport
    from msdump._scope import scope
    from msdump._store.gaps import Gap
    from msdump._store.launch import Tiling
    from msdump._store.torch_tensors import to_torch

__version__ = "0.1.0"
__all__ = [
    "ArgsHandleContext",
    "Argument",
    "Capture",
    "DiffResult",
    "Difference",
    "Finding",
    "Gap",
    "Launch",
    "Mismatch",
    "MsdumpError",
    "ReplayReport",
    "ReplayResult",
    "Tiling",
    "diff",
    "replay",
    "replay_all",
    "scope",
    "to_torch",
]

_HOMES = {
    "ArgsHandleContext": "_api.launch",
    "Argument": "_api.launch",
    "Capture": "_api.capture",
    "DiffResult": "_api.diff",
    "Difference": "_api.diff",
    "Finding": "_replay.findings",
    "Gap": "_store.gaps",
    "Launch": "_api.launch",
    "Mismatch": "_compare.mismatch",
    "MsdumpError": "_errors",
    "ReplayReport": "_replay.report",
    "ReplayResult": "_api.replay",
    "Tiling": "_store.launch",
    "diff": "_api.diff",
    "replay": "_api.replay",
    "replay_all": "_api.replay",
    "scope": "_scope",
    "to_torch": "_store.torch_tensors",
}


# Imported on first use, so that `msdump run` and its helper processes do not wait for NumPy.
def __getattr__(name: str) -> object:
    if name == "testing":
        return importlib.import_module("msdump.testing")
    if name not in _HOMES:
        raise AttributeError(f"module 'msdump' has no attribute {name!r}")
    return getattr(importlib.import_module(f"msdump.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__", "testing"]
