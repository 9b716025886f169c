"""Size records and tensor descriptions, from which a tool learns how large an argument is."""

import ctypes
import json
import os
import subprocess
import sys

import pytest

from msdump._paths import sim_home

MAGIC = 0xA5A5A5A5 << 32

# Prints, for each record of the given length, its index and the two words before it.
TAKE_RECORDS = """
import ctypes, json, sys
folder, config, call, *lengths = sys.argv[1:]
assert ctypes.CDLL(f"{folder}/libascendcl.so").aclInit(config.encode()) == 0
take = getattr(ctypes.CDLL(f"{folder}/libascend_dump.so"), call)
take.restype, index, seen = ctypes.c_void_p, ctypes.c_uint64(), []
for length in lengths:
    record = take(int(length), ctypes.byref(index))
    header = record and "DFX" in call and list((ctypes.c_uint64 * 2).from_address(record - 16))
    seen.append(record and [index.value, *(header or [])])
print(json.dumps(seen))
"""


def records(call, lengths, config="", **variables):
    command = [
        sys.executable,
        "-S",
        "-c",
        TAKE_RECORDS,
        sim_home() / "lib64",
        config,
        f"AdumpGet{call}",
        *map(str, lengths),
    ]
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("ASCEND_DUMP_SCENE", "NPU_COLLECT_PATH")
    }
    return json.loads(subprocess.check_output(command, env=inherited | variables))


@pytest.mark.parametrize(
    ("variable", "in_file", "is_on"),
    [
        ("", "", False),
        ("aic_err_brief_dump", "", True),
        ("aic_err_detail_dump", "", True),
        ("lite_exception", "", False),
        ("", "lite_exception", True),
        ("aic_err_norm_dump", "aic_err_brief_dump", False),
    ],
)
def test_records_exist_only_in_some_dump_scenes(tmp_path, variable, in_file, is_on):
    config = tmp_path / "acl.json"
    config.write_text(json.dumps({"dump": {"dump_scene": in_file}} if in_file else {}))
    [record] = records("DFXInfoAddrForDynamic", [3], config, ASCEND_DUMP_SCENE=variable)
    assert record == ([MAGIC, MAGIC + 3, MAGIC] if is_on else None)


def test_the_index_names_the_ring_the_lap_and_the_offset():
    too_long, *_, last = records("DFXInfoAddrForStatic", [4001] + [4000] * 34, ASCEND_DUMP_SCENE="aic_err_brief_dump")
    index = MAGIC | 1 << 31 | 1 << 24 | 33 * 4002 - 131072
    assert (too_long, last) == (None, [index, MAGIC + 4000, index])


def test_the_older_records_need_no_dump_scene():
    assert records("SizeInfoAddr", [4, 1001, 1000]) == [[0x2000], None, [0x2001]]


def test_a_tensor_follows_each_change_of_address():
    library = ctypes.CDLL(str(sim_home() / "lib64" / "libnnopbase.so"))
    library.aclCreateTensor.restype = ctypes.c_void_p
    word, dims = ctypes.c_uint64, (ctypes.c_int64 * 1)(4)
    description = [dims, word(1), 0, None, word(0), 2, dims, word(1)]
    assert library.aclCreateTensor(None, *description[1:], word(1)) is None
    tensor = word(library.aclCreateTensor(*description, word(1)))

    def address():
        stored = word()
        assert library.aclGetRawTensorAddr(tensor, ctypes.byref(stored)) == 0
        return stored.value

    assert address() == 1
    assert (library.aclInitTensor(tensor, *description, word(2)), address()) == (0, 2)
    assert (library.aclSetRawTensorAddr(tensor, word(3)), address()) == (0, 3)
    assert (library.aclSetInputTensorAddr(dims, word(0), tensor, word(4)), address()) == (0, 4)
    assert (library.aclSetOutputTensorAddr(None, word(0), tensor, word(5)), address()) == (561103, 5)
    assert (library.aclSetRawTensorAddr(None, word(6)), library.aclDestroyTensor(tensor)) == (161001, 0)
