"""Stores 5000 rows in a table. One of the row numbers is wrong, and only the final synchronise reports it."""

import ctypes
import sys
from typing import Any

import acl

STEPS, ROWS, ROW_BYTES = 5000, 16, 32


def check(result: Any) -> Any:
    value, status = result if isinstance(result, tuple) else (None, result)
    if status:
        sys.exit(f"app: error {status}")
    return value


def upload(data: bytes) -> Any:
    address = check(acl.rt.malloc(len(data), 0))
    host = ctypes.create_string_buffer(data)
    check(acl.rt.memcpy(address, len(data), ctypes.addressof(host), len(data), 1))
    return address


check(acl.init())
check(acl.rt.set_device(0))
stream = check(acl.rt.create_stream())
store_row = check(acl.rt.binary_get_function(check(acl.rt.binary_load_from_file("store_row.o", [])), "store_row"))
table, values = upload(bytes(ROWS * ROW_BYTES)), upload(bytes(ROW_BYTES))
rows = [upload(row.to_bytes(4, "little")) for row in (*range(ROWS), 100_000)]

for step in range(STEPS):
    args = check(acl.rt.kernel_args_init(store_row))
    for address in (table, rows[ROWS if step == 4321 else step % ROWS], values):
        word = ctypes.c_uint64(address)
        check(acl.rt.kernel_args_append(args, ctypes.addressof(word), 8))
    check(acl.rt.kernel_args_finalize(args))
    check(acl.rt.launch_kernel_with_config(store_row, 1, stream, [], args, 0))
check(acl.rt.synchronize_stream(stream))
