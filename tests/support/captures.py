"""The committed capture of format version 1, and ways to change a copy of it."""

import json
import zlib

from msdump import _format as fmt
from support.workspace import REPOSITORY

# Launches 0:0 and 0:1 are dumped, and the six others traced. 0:3 and 1:3 are Repeat lines.
VERSION_1 = REPOSITORY / "tests" / "data" / "capture-v1"
VERSION_1_SOURCE = VERSION_1.with_suffix(".cpp")


def read_lines(capture, process=0):
    return list(map(json.loads, (capture / f"processes/{process}" / fmt.LAUNCHES_FILE).read_bytes().splitlines()))


def write_lines(capture, records, process=0):
    """With a matching index, as a faulty writer would leave them. A record may be its line's bytes."""
    lines = index = b""
    for record in records:
        line = record if isinstance(record, bytes) else json.dumps(record, separators=(",", ":")).encode()
        time_ns = record.get("time_ns") if isinstance(record, dict) else 0
        time_ns = time_ns % (1 << 64) if isinstance(time_ns, int) else 0
        index += fmt.INDEX_ENTRY.pack(len(lines), len(line), zlib.crc32(line), time_ns)
        lines += line + b"\n"
    (capture / f"processes/{process}" / fmt.LAUNCHES_FILE).write_bytes(lines)
    (capture / f"processes/{process}" / fmt.INDEX_FILE).write_bytes(index)


def blob_of(capture, content):
    (name,) = content["blobs"]
    return capture / fmt.BLOBS / name[:2] / name
