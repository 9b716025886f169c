"""tiled_add.py KERNEL DTYPE ROUNDS: prints, for each round, the milliseconds of the kernel and of NumPy's add."""

import ctypes
import sys
import time
from typing import Any

import acl
import numpy as np

TOTAL, BLOCKS = 1 << 24, 8
HUGE_PAGES_FIRST, TO_DEVICE, TO_HOST = 0, 1, 2


def checked(result: Any) -> Any:
    value, status = result if isinstance(result, tuple) else (None, result)
    if status != 0:
        raise SystemExit(f"ACL error {status}: {acl.get_recent_err_msg()}")
    return value


def main(kernel: str, dtype: str, rounds: int) -> None:
    checked(acl.init())
    checked(acl.rt.set_device(0))
    stream = checked(acl.rt.create_stream())
    function = checked(acl.rt.binary_get_function(checked(acl.rt.binary_load_from_file(kernel, [])), f"add_{dtype}"))
    random = np.random.default_rng(0)
    x, y = (random.standard_normal(TOTAL, np.float32).astype(dtype) for _ in range(2))
    z, expected = np.zeros_like(x), np.zeros_like(x)
    addresses = [checked(acl.rt.malloc(x.nbytes, HUGE_PAGES_FIRST)) for _ in range(3)]
    for address, array in zip(addresses, (x, y, z), strict=True):
        checked(acl.rt.memcpy(address, array.nbytes, array.ctypes.data, array.nbytes, TO_DEVICE))
    handle = checked(acl.rt.kernel_args_init(function))
    for word in map(ctypes.c_uint64, [*addresses, TOTAL]):
        checked(acl.rt.kernel_args_append(handle, ctypes.addressof(word), ctypes.sizeof(word)))
    checked(acl.rt.kernel_args_finalize(handle))

    for _ in range(rounds):
        start = time.perf_counter()
        checked(acl.rt.launch_kernel_with_config(function, BLOCKS, stream, [], handle, 0))
        checked(acl.rt.synchronize_stream(stream))
        between = time.perf_counter()
        np.add(x, y, out=expected)
        sys.stdout.write(f"{(between - start) * 1000} {(time.perf_counter() - between) * 1000}\n")

    checked(acl.rt.memcpy(z.ctypes.data, z.nbytes, addresses[2], z.nbytes, TO_HOST))
    if z.tobytes() != expected.tobytes():
        raise SystemExit("the sums differ from NumPy's")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
