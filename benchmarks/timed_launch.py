"""For programs that time a kernel on the simulated runtime against NumPy."""

import ctypes
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import acl
import numpy as np

HUGE_PAGES_FIRST, TO_DEVICE, TO_HOST = 0, 1, 2


def _checked(result: Any) -> Any:
    value, status = result if isinstance(result, tuple) else (None, result)
    if status != 0:
        raise SystemExit(f"ACL error {status}: {acl.get_recent_err_msg()}")
    return value


class TimedLaunch:
    """The kernel gets a copy of each array, and then the numbers."""

    def __init__(
        self, kernel: str, entry: str, blocks: int, arrays: Sequence[np.ndarray], numbers: Sequence[int] = ()
    ) -> None:
        _checked(acl.init())
        _checked(acl.rt.set_device(0))
        self._blocks, self._arrays = blocks, arrays
        self._stream = _checked(acl.rt.create_stream())
        self._function = _checked(acl.rt.binary_get_function(_checked(acl.rt.binary_load_from_file(kernel, [])), entry))
        self._addresses = [_checked(acl.rt.malloc(array.nbytes, HUGE_PAGES_FIRST)) for array in arrays]
        for address, array in zip(self._addresses, arrays, strict=True):
            _checked(acl.rt.memcpy(address, array.nbytes, array.ctypes.data, array.nbytes, TO_DEVICE))
        self._handle = _checked(acl.rt.kernel_args_init(self._function))
        for word in map(ctypes.c_uint64, [*self._addresses, *numbers]):
            _checked(acl.rt.kernel_args_append(self._handle, ctypes.addressof(word), ctypes.sizeof(word)))
        _checked(acl.rt.kernel_args_finalize(self._handle))

    def print_round(self, baseline: Callable[[], object]) -> None:
        """Prints the milliseconds of the kernel and of the baseline."""
        start = time.perf_counter()
        _checked(acl.rt.launch_kernel_with_config(self._function, self._blocks, self._stream, [], self._handle, 0))
        _checked(acl.rt.synchronize_stream(self._stream))
        between = time.perf_counter()
        baseline()
        sys.stdout.write(f"{(between - start) * 1000} {(time.perf_counter() - between) * 1000}\n")

    def read(self, number: int) -> np.ndarray:
        array = np.empty_like(self._arrays[number])
        _checked(acl.rt.memcpy(array.ctypes.data, array.nbytes, self._addresses[number], array.nbytes, TO_HOST))
        return array
