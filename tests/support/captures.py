"""The committed captures, and ways to read and change a copy of one."""

import base64
import json
import struct
import zlib
from array import array
from contextlib import suppress
from pathlib import Path

import msgspec

from msdump import _format as fmt
from support.workspace import REPOSITORY

# Launches 0:0 and 0:1 are dumped, and the six others traced. 0:3 and 1:3 are Repeat lines.
VERSION_1 = REPOSITORY / "tests" / "data" / "capture-v1"
VERSION_1_SOURCE = VERSION_1.with_suffix(".cpp")
# The same launches. 0:1 is a Deflated line, 0:3 is a row, and 1:3 is in running.json.
VERSION_2 = VERSION_1.with_name("capture-v2")


def read_lines(capture, process=0):
    return list(map(json.loads, (capture / f"processes/{process}" / fmt.LAUNCHES_FILE).read_bytes().splitlines()))


def write_lines(capture, records, process=0):
    """With a matching index, as a faulty writer would leave them. A record may be its line's bytes."""
    lines = index = b""
    for record in records:
        line = record if isinstance(record, bytes) else json.dumps(record, separators=(",", ":")).encode()
        index += b"".join(
            fmt.INDEX_ENTRY.pack(len(lines), len(line), zlib.crc32(line), time) for time in _times(record, lines)
        )
        lines += line + b"\n"
    (capture / f"processes/{process}" / fmt.LAUNCHES_FILE).write_bytes(lines)
    (capture / f"processes/{process}" / fmt.INDEX_FILE).write_bytes(index)


def _times(record, earlier_lines):
    fields = record if isinstance(record, dict) else {}
    with suppress(LookupError, TypeError, ValueError, zlib.error):
        base = fields["base"]
        inflate = zlib.decompressobj(-15, earlier_lines.splitlines()[base])
        return _times(json.loads(inflate.decompress(base64.b64decode(fields["data"]))), b"")
    with suppress(KeyError, TypeError, ValueError):
        return array("Q", base64.b64decode(fields["times"])) or [0]
    return [fields["time_ns"] % (1 << 64) if isinstance(fields.get("time_ns"), int) else 0]


def read_table(line):
    """Of a line of rows."""
    return msgspec.msgpack.decode(zlib.decompress(base64.b64decode(line["data"])))


def with_table(line, table):
    data = table if isinstance(table, bytes) else msgspec.msgpack.encode(table)
    return line | {"data": base64.b64encode(zlib.compress(data)).decode()}


def blob_of(capture, content):
    """In format version 1."""
    (name,) = content["blobs"]
    return capture / fmt.BLOBS / name[:2] / name


def packed_blobs(capture):
    """By name: the pack, offset and size of each. Read as docs/reference/capture-format.md says, without msdump."""
    found = {}
    for index in Path(capture, fmt.BLOBS).glob("*.idx"):
        for digest, pack, offset, size, _ in struct.iter_unpack("<16sIIII", index.read_bytes()):
            if any(digest):
                found[digest.hex()] = (index.with_name(f"{index.name[:16]}.{pack}.pack"), offset, size)
    return found


def packed_bytes(capture):
    """The packs hold nothing else, but for what aligns large blobs."""
    sizes = [size for _, _, size in packed_blobs(capture).values()]
    spare = sum(path.stat().st_size for path in Path(capture, fmt.BLOBS).glob("*.pack")) - sum(sizes)
    assert 0 <= spare <= 63 * sum(size >= 4096 for size in sizes)
    return sum(sizes)


def read_blob(capture, name):
    pack, offset, size = packed_blobs(capture)[name]
    return pack.read_bytes()[offset : offset + size]


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


def damage_blob(capture, name):
    pack, offset, _ = packed_blobs(capture)[name]
    flip(pack, offset)
