"""A stand-in for pyACL, the `acl` module that comes with CANN, over the simulated runtime.

Handles and addresses are integers. A call returns its status, after its results if it has any.
"""

from __future__ import annotations

import os
from ctypes import byref, c_int32

from acl import rt, util
from acl._library import call, call_for_text

__all__ = ["finalize", "get_recent_err_msg", "get_soc_name", "get_version", "init", "rt", "util"]


def init(config_path: str | None = None) -> int:
    return call("aclInit", None if config_path is None else os.fsencode(config_path))


def finalize() -> int:
    return call("aclFinalize")


def get_version() -> tuple[int, int, int, int]:
    major, minor, patch = c_int32(), c_int32(), c_int32()
    status = call("aclrtGetVersion", byref(major), byref(minor), byref(patch))
    return major.value, minor.value, patch.value, status


def get_soc_name() -> str | None:
    return call_for_text("aclrtGetSocName")


def get_recent_err_msg() -> str | None:
    return call_for_text("aclGetRecentErrMsg")
