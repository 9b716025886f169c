import hashlib
import json
import random
import struct
from contextlib import suppress

import pytest

from msdump._errors import MsdumpError
from msdump._kernel.catalog import Catalog
from msdump._kernel.elf import read_kernel_file
from msdump._kernel.slots import Slot
from msdump._kernel.survey import survey_file
from support.steps import KIND_MIX, build_echo_kernel, kind_record, meta_record

OP_INFO = """
[Gather]
input0.name=x
input0.dtype=float16,float16,int16,float
input0.for_bin_dtype=float16,float16,float16,float
input0.format=ND,ND,ND,ND
input0.paramType=dynamic
input1.name=bias
input1.dtype=float16,float,float16,float
input1.format=ND,ND,ND,ND
input1.paramType=optional
output0.name=y
output0.dtype=int32,int32,int32,int64
output0.format=ND,ND,ND,ND
output0.paramType=required
attr.list=axes
attr_axes.type=listInt
"""
# What CANN's own generator names the two binaries.
HALF, FLOAT = "Gather_ad1600bdeb5a09397ecc7542cd1cdf3f", "Gather_91cddf6dcc03e968022a9ae9a7f970f4"
UNKNOWN = (1 << 64) - 1
INTERFACE = {
    "inputs": [
        [{"name": "x", "dtype": "float16", "format": "ND", "paramType": "dynamic"}],
        {"name": "bias", "dtype": "float16", "format": "ND", "paramType": "optional"},
    ],
    "outputs": [{"name": "y", "dtype": "int32", "format": "ND", "paramType": "required"}],
}
TENSORS = (
    Slot("input", "list", "x", "float16", "ND", element_bits=16),
    Slot("input", name="bias", dtype="float16", format="ND", optional=True),
    Slot("output", name="y", dtype="int32", format="ND"),
)


def dfx(*slots):
    return meta_record(4, b"".join(struct.pack(f">HH{len(words)}Q", 5, len(words), *words) for words in slots))


def sidecar(**more):
    return json.dumps({"kernelName": HALF, "supportInfo": INTERFACE, "opParaSize": 48, **more})


@pytest.fixture(scope="module")
def cpu_kernel(tmp_path_factory):
    dynamic = dfx([11], [0x3_0002, UNKNOWN, 2], [0x1_0002, UNKNOWN], [0x1_0003, UNKNOWN], [4], [7, 40])
    symbols = {
        f"{HALF}_1_mix_aiv": kind_record(KIND_MIX) + dynamic,
        f"{HALF}_2_mix_aiv": None,
        f"{HALF}_7": None,
        "static": dfx([0x1_0002, 64, 2, 4, 8], [4, 512]),
    }
    return build_echo_kernel(tmp_path_factory.mktemp("kernel") / "cpu.o", symbols)


@pytest.fixture(scope="module")
def device_code(cpu_kernel):
    image = cpu_kernel.read_bytes()
    return image[:18] + struct.pack("<H", 0x1029) + image[20:]


def slots(cpu_kernel, kernel, paths=(), text="", soc="Ascend910B1"):
    return Catalog(paths).slots(read_kernel_file(cpu_kernel.read_bytes()), kernel, "digest", text.encode(), soc)


def test_dfx_records_give_roles_and_the_sidecar_names_them(cpu_kernel):
    expected = (Slot("ffts"), *TENSORS, Slot("workspace"), Slot("tiling", size=40))
    assert slots(cpu_kernel, f"{HALF}_1", text=sidecar()) == expected
    assert slots(cpu_kernel, f"{HALF}_1", soc="Ascend950PR_9599")[1].element_bits == 2
    assert slots(cpu_kernel, "static") == (Slot("input", size=64, shape=(4, 8)), Slot("workspace", size=512))


def test_without_dfx_records_the_order_follows_the_chip(cpu_kernel):
    expected = (*TENSORS, Slot("workspace"), Slot("tiling", size=48))
    assert slots(cpu_kernel, f"{HALF}_2", text=sidecar()) == (Slot("ffts"), *expected)
    assert slots(cpu_kernel, f"{HALF}_2", text=sidecar(), soc="Ascend950PR_9599") == expected
    assert slots(cpu_kernel, f"{HALF}_7", text=sidecar()) == expected


def test_a_tree_is_searched_from_the_best_source_to_the_worst(cpu_kernel, work):
    def found():
        return slots(cpu_kernel, f"{HALF}_7", [work.folder / "absent", work.folder])

    work.write(f"a/{HALF}.json", '{"kernelName": 3')
    assert found() is None
    work.write("config/aic-ascend910b-ops-info.ini", OP_INFO)
    assert found()[:3] == TENSORS
    build = {"bin_filename": HALF, "inputs": [{"name": "from_parameters"}]}
    work.write(f"b/{HALF}_param.json", json.dumps({"op_type": "Gather", "op_list": [build]}))
    assert found()[0].name == "from_parameters"
    work.write(f"c/{HALF}.json", sidecar(sha256="other"))
    assert found()[-1].size == 48
    work.write(f"d/{HALF}.json", sidecar(sha256="digest", opParaSize=56))
    assert found()[-1].size == 56


def test_op_info_gives_the_names_that_the_build_gives(work):
    entries = json.loads(work.msdump("kernel", work.write("ops.ini", OP_INFO), "--json"))["entries"]
    assert [entry["name"] for entry in entries] == [HALF, FLOAT]
    assert entries[0]["serves"]["x"] == [["float16", "ND"], ["int16", "ND"]]
    assert entries[1]["arguments"][0]["dtype"] == "float32"


def test_the_command_filters_entries_and_warns_of_a_stale_sidecar(work, device_code):
    (work.folder / "k.o").write_bytes(device_code)
    work.write("k.json", sidecar(sha256=hashlib.sha256(device_code).hexdigest()))
    listing = json.loads(work.msdump("kernel", "k.o", "--json", "--kernel", "Gather", "--tiling-keys", "2-3;7"))
    assert [(entry["name"], entry["tiling_key"]) for entry in listing["entries"]] == [
        (f"{HALF}_2", 2),
        (f"{HALF}_7", 7),
    ]
    assert not work.stderr
    work.write("k.json", sidecar(sha256="stale"))
    assert "tensor list" in work.msdump("kernel", "k.o")
    assert "another build" in work.stderr


def test_kernels_are_found_in_all_four_places_of_a_host_binary(work, device_code):
    (work.folder / "k.o").write_bytes(device_code)
    work.write("k.json", sidecar())
    labels = "".join(f'_binary_k_{kind}_start: .incbin "k.{kind}"\n_binary_k_{kind}_end:\n' for kind in ("o", "json"))
    packed = f'.long 1, {len(device_code) + 3}, {len(device_code)}\n.incbin "k.o"\n.zero 3\n'
    source = (
        f'.section .ascend.kernel.ascend910b1.k, "a"\n.long 1, 2\n{packed * 2}'
        f'.section .aicore_binary, "a"\n.incbin "k.o"\n.data\n.byte 1\n{labels}.incbin "k.o"\n'
    )
    entries = survey_file(work.compile("host.so", work.write("host.s", source), "-shared", "-nostdlib")).entries
    places = [(e.origin.split(" at ")[0], e.arguments is not None) for e in entries if e.name == f"{HALF}_7"]
    assert sorted(places) == [
        (".aicore_binary", False),
        *[(".ascend.kernel.ascend910b1.k", False)] * 2,
        ("_binary_k_o", True),
        ("an unlabelled image", False),
    ]


@pytest.mark.parametrize(
    "content", [b"", b"\x7fELF\2\1", b'{"kernelName": 1}', b'{"a":' * 9999, b"[Op]\ninput0.name=x", b"\xff\0text"]
)
def test_a_damaged_or_foreign_file_gets_one_line(work, content):
    (work.folder / "file").write_bytes(content)
    work.msdump("kernel", "file", status=2)
    assert work.stderr.startswith("msdump: error: cannot read kernels from file: ")
    assert work.stderr.count("\n") == 1


def test_random_damage_raises_nothing_but_our_error(device_code, tmp_path):
    generator, read = random.Random(0), 0
    for _ in range(60):
        image = bytearray(device_code)
        for _ in range(4):
            image[generator.randrange(-3000, 64)] = generator.randrange(256)
        (tmp_path / "k.o").write_bytes(image)
        with suppress(MsdumpError):
            read += bool(survey_file(tmp_path / "k.o").entries)
    assert 0 < read < 60
