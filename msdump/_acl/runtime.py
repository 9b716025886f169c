"""A ctypes binding of the call table."""

import ctypes
import struct
from collections.abc import Sequence
from typing import Any

from msdump._acl.calls import BY_NAME
from msdump._acl.codes import describe_code
from msdump._acl.options import encode_options
from msdump._acl.vocabulary import Kind
from msdump._errors import MsdumpError
from msdump._format import Option

HOST_TO_DEVICE = 1
DEVICE_TO_HOST = 2

Value = int | bytes | ctypes.Array[ctypes.c_char] | Sequence[Option] | None


class AclError(MsdumpError):
    def __init__(self, call: str, code: int, detail: str) -> None:
        super().__init__(f"{call} returned {describe_code(code)}" + (f": {detail}" if detail else ""))
        self.code = code
        self.detail = detail


class Runtime:
    def __init__(self, library: str) -> None:
        try:
            self._library = ctypes.CDLL(library)
        except OSError as error:
            raise MsdumpError(
                f"cannot load the runtime: {error}. Install CANN and source its set_env.sh, or use --engine sim"
            ) from error

    def has(self, name: str) -> bool:
        return hasattr(self._library, name)

    def call(self, name: str, *values: Value) -> int:
        """Takes every parameter except the output parameter, and returns the value of the output parameter."""
        if not self.has(name):
            raise MsdumpError(f"the runtime has no {name}; CANN 8.5 or later is needed")
        out = ctypes.c_uint64()
        given = iter(values)
        keep_alive: list[object] = []
        arguments = [
            ctypes.byref(out) if parameter.kind is Kind.OUT else _convert(parameter.kind, next(given), keep_alive)
            for parameter in BY_NAME[name].parameters
        ]
        if code := getattr(self._library, name)(*arguments):
            raise AclError(name, code, self._recent_message())
        return out.value

    def _recent_message(self) -> str:
        if not self.has("aclGetRecentErrMsg"):
            return ""
        self._library.aclGetRecentErrMsg.restype = ctypes.c_char_p
        message: bytes = self._library.aclGetRecentErrMsg() or b""
        return message.decode(errors="replace").strip()


def _convert(kind: Kind, value: Any, keep_alive: list[object]) -> object:
    if kind is Kind.OPTIONS:
        # The runtime refuses an empty list, but takes a null one.
        if not value:
            return None
        array = ctypes.create_string_buffer(encode_options(value))
        keep_alive.append(array)
        return struct.pack("<QQ", ctypes.addressof(array), len(value))
    return ctypes.c_uint64(value) if isinstance(value, int) else value
