"""The header of CANN's exception dump: a length, then the protobuf message `DumpData`."""

import struct
from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from msdump._import.foreign import Unusable

MAX_HEADER_BYTES = 4 << 20

# This format's own numbers, which are not ACL's. The quantised types are plain integers in memory.
DTYPES = {
    1: "float32",
    2: "float16",
    3: "int8",
    4: "uint8",
    5: "int16",
    6: "uint16",
    7: "int32",
    8: "int64",
    9: "uint32",
    10: "uint64",
    11: "bool",
    12: "float64",
    16: "complex64",
    17: "complex128",
    18: "int8",
    19: "int16",
    20: "int32",
    21: "uint8",
    22: "uint16",
    27: "bfloat16",
    34: "float8_e5m2",
    35: "float8_e4m3fn",
}

_LENGTH = struct.Struct("<Q")
_PACKAGE = "msdump"
# The fields that we read. Text is taken as bytes, since nothing makes a log valid UTF-8; `*` marks a repeated field.
_MESSAGES = {
    "Shape": {"dim": (1, "*uint64")},
    "Input": {
        "data_type": (1, "int32"),
        "format": (2, "int32"),
        "shape": (3, "Shape"),
        "size": (5, "uint64"),
        "arg_index": (10, "uint32"),
        "input_type": (11, "uint32"),
    },
    "Output": {
        "data_type": (1, "int32"),
        "format": (2, "int32"),
        "shape": (3, "Shape"),
        "size": (6, "uint64"),
        "arg_index": (12, "uint32"),
    },
    "Space": {"size": (3, "uint64"), "arg_index": (4, "uint32")},
    "DumpData": {
        "version": (1, "bytes"),
        "dump_time": (2, "uint64"),
        "output": (3, "*Output"),
        "input": (4, "*Input"),
        "op_name": (6, "bytes"),
        "space": (8, "*Space"),
        "dfx_message": (9, "bytes"),
    },
}


def starts_like_header(start: bytes) -> bool:
    """Distinguishes a header from text, which never has four zero bytes in a row."""
    return len(start) > _LENGTH.size and any(start[:4]) and not any(start[4 : _LENGTH.size])


def starts_with_version(start: bytes) -> bool:
    return starts_like_header(start) and start[_LENGTH.size :].startswith(b"\x0a\x032.0")


def read_header(path: Path) -> tuple[Any, int]:
    """Returns the header, and the offset at which the buffers start."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(_LENGTH.size), "little")
        if length > MAX_HEADER_BYTES:
            raise Unusable(
                f"its header claims to have {length} bytes, but the limit is {MAX_HEADER_BYTES}: is it damaged?"
            )
        data = file.read(length)
    if len(data) < length or not length:
        raise Unusable("it ends inside its header: copy it again")
    try:
        return _dump_data().FromString(data), _LENGTH.size + length
    except DecodeError as error:
        raise Unusable("its header is damaged, or the file is not an exception dump: copy it again") from error


@cache
def _dump_data() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="exception_dump.proto", package=_PACKAGE, syntax="proto3")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, (number, written) in fields.items():
            field, kind = message.field.add(name=name, number=number), written.removeprefix("*")
            field.label = field.LABEL_OPTIONAL if kind == written else field.LABEL_REPEATED
            if kind in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{_PACKAGE}.{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{_PACKAGE}.DumpData"))
