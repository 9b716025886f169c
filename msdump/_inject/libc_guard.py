"""Removes the patch that a failed injection leaves in libc.

If ptrace fails, for example because a debugger attaches at the same moment, Frida tries to enter by patching malloc.
When that fails too it leaves the patch in place, and the next thread that allocates spins for ever.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LIBC_CODE = re.compile(rb"^(\w+)-(\w+) r-x.*/libc[.-][^/\n]*$", re.MULTILINE)
_WORD_BYTES = 4


@contextmanager
def libc_restored_on_failure(pid: int) -> Iterator[None]:
    with Path(f"/proc/{pid}/mem").open("r+b", buffering=0) as file:
        memory = file.fileno()
        bounds = [
            (int(start, 16), int(end, 16)) for start, end in _LIBC_CODE.findall(Path(f"/proc/{pid}/maps").read_bytes())
        ]
        originals = {start: os.pread(memory, end - start, start) for start, end in bounds}
        try:
            yield
        except Exception:
            with suppress(OSError):
                for start, original in originals.items():
                    _restore(memory, start, original)
            raise


def _restore(memory: int, start: int, original: bytes) -> None:
    current = os.pread(memory, len(original), start)
    # Backwards, because threads spin at the first word of a patch and go on as soon as that is restored.
    for offset in reversed(range(0, len(current), _WORD_BYTES)):
        word = original[offset : offset + _WORD_BYTES]
        if not current.startswith(word, offset):
            os.pwrite(memory, word, start + offset)
