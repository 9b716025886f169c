"""Stores a dumped launch's line as its difference from an earlier line. A full line can be larger than the tensors."""

import zlib
from dataclasses import dataclass

import msgspec

from msdump import _format as fmt

# Lines stay readable by eye while they are few, or small beside the blobs.
PLAIN_BYTES = 64 << 10
PLAIN_SHARE = 1 / 32
# Deflate looks no further back than this.
MAX_LINE_BYTES = 32 << 10
# What a damaged base can cost.
_MAX_USES = 63
_MAX_BASE_BYTES = 4 << 20
_RAW_DEFLATE = -15
# Of zlib's tables, which take longer to clear than a line takes to deflate.
_MEMORY_LEVEL = 4


@dataclass
class _Base:
    number: int
    line: bytes
    uses: int = 0


class Deflater:
    def __init__(self) -> None:
        self._bases: dict[str, _Base] = {}
        self._base_bytes = 0

    def shortened(self, record: fmt.LaunchRecord, line: bytes) -> bytes:
        if len(line) > MAX_LINE_BYTES:
            return line
        base = self._bases.get(record.kernel)
        if base is None or base.uses == _MAX_USES:
            self._base_bytes += len(line) - (len(base.line) if base else 0)
            if self._base_bytes > _MAX_BASE_BYTES:
                self._bases, self._base_bytes = {}, len(line)
            self._bases[record.kernel] = _Base(record.number, line)
            return line
        base.uses += 1
        deflate = zlib.compressobj(
            zlib.Z_DEFAULT_COMPRESSION, zlib.DEFLATED, _RAW_DEFLATE, _MEMORY_LEVEL, zdict=base.line
        )
        return msgspec.json.encode(fmt.Deflated(base.number, deflate.compress(line) + deflate.flush()))


def inflated(data: bytes, base_line: bytes) -> bytes | None:
    """Returns None if the data is not a complete stream, or if the line is too long."""
    inflate = zlib.decompressobj(_RAW_DEFLATE, zdict=base_line)
    try:
        line = inflate.decompress(data, MAX_LINE_BYTES + 1)
    except zlib.error:
        return None
    return line if inflate.eof and len(line) <= MAX_LINE_BYTES else None
