"""True sizes and types, from each source and in order of trust."""

import json
import struct

import pytest

import msdump
from support.steps import KIND_VECTOR, kind_record, meta_record

NAME = "Scale_0123456789abcdef0123456789abcdef"
INPUT, OUTPUT, WORKSPACE, LOG, TILING = 2, 3, 4, 5, 7
DIRECT, TABLE, LIST = 1 << 16, 2 << 16, 3 << 16
UNKNOWN = (1 << 64) - 1


def dfx(*slots):
    records = (struct.pack(f">HH{len(words)}Q", 5, len(words), *words) for words in slots)
    return kind_record(KIND_VECTOR) + meta_record(4, b"".join(records))


SCALE = "for (int i = 0; i < tiling[0]; i++) z[i] = x[i] * tiling[1];"
KERNELS = {
    f"{NAME}_1": (
        f"(float* x, float* bias, float* z, char* workspace, int32_t* tiling) {{ {SCALE} *workspace = 1; }}",
        dfx(*[(INPUT | DIRECT, UNKNOWN)] * 2, (OUTPUT | DIRECT, UNKNOWN), (WORKSPACE | DIRECT,), (TILING | DIRECT, 16)),
    ),
    "fixed_0": (
        "(char* log, float* x, float* z) { z[0] = x[5]; }",
        dfx((LOG | DIRECT,), (INPUT | DIRECT, 24, 2, 2, 3), (OUTPUT | DIRECT, 4, 1, 1)),
    ),
    "collective_0": (
        "(char* l1, char* l2, char* context, float* z) { *z = 1; }",
        dfx((8 | DIRECT,), (9 | DIRECT,), (6 | DIRECT,), (OUTPUT | DIRECT, 4, 1, 1)),
    ),
    "listed_0": (
        "(uint64_t* list, float** table) { *table[1] = *(float*)list[list[0] / 8]; }",
        dfx((INPUT | LIST, UNKNOWN, 4), (OUTPUT | TABLE, UNKNOWN)),
    ),
}


def parameter(name, index, kind="required"):
    return {"name": name, "index": index, "dtype": "float32", "format": "ND", "paramType": kind, "shape": [-2]}


SIDECAR = {
    "kernelName": NAME,
    "coreType": "VectorCore",
    "supportInfo": {"inputs": [parameter("x", 0), parameter("bias", 1, "optional")], "outputs": [parameter("z", 0)]},
}

OPERATOR = f"""
    device = Device(binary=None)
    image = bytearray(open("operator.o", "rb").read())
    device.binary = fetch("aclrtBinaryLoadFromData", image, len(image), 0, OUT)
    pool = malloc(1 << 30)
    x, z, workspace = write(pool + 512, array("f", range(1024))), pool + (1 << 28), pool + (1 << 29)

    def tiling_with_size_record(size=4096):
        record = words(size, 0, size, 100, 2, 32, 32, 1, 1024)
        index = array("Q", [0])
        address = call("AdumpGetDFXInfoAddrForDynamic", len(record) // 8, index, library="libascend_dump.so")
        if address:
            ctypes.memmove(address, record, len(record))
        return struct.pack("<ii", 1024, 2) + (bytes(index) if address else b"")

    def scale(place=Payload):
        device.launch_host("{NAME}_1", x, 0, z, workspace, place(tiling_with_size_record()))

    def describe(address, dtype, shape, strides, offset=0, format=2, storage=None):
        view, steps, kept = (array("q", dims) for dims in (shape, strides, storage or shape))
        values = (view, len(view), dtype, steps, offset, format, kept, len(kept), address)
        return call("aclCreateTensor", *values, library="libnnopbase.so")
"""
RECORDS_ON = {"ASCEND_DUMP_SCENE": "aic_err_brief_dump"}


@pytest.fixture(scope="module")
def operator(shared_work):
    lines = ['#include "kernel_operator.h"']
    for name, (definition, meta) in KERNELS.items():
        lines.append(f'extern "C" __global__ __aicore__ void {name}{definition}')
        attributes = f'[[gnu::used, gnu::section(".ascend.meta.{name}")]]'
        lines.append(f"{attributes} const unsigned char meta_{name}[] = {{{', '.join(map(str, meta))}}};")
    shared_work.msdump("sim", "cc", shared_work.write("operator.cpp", "\n".join(lines)), "-o", "operator.o")
    shared_work.write(f"opp/kernel/{NAME}.json", json.dumps(SIDECAR))
    return shared_work


def capture(operator, body, **options):
    return list(operator.capture(OPERATOR + "    " + body.strip(), **options).launches)


def sizes(launch):
    return [(arg.nbytes, arg.size_source) for arg in launch.args]


def test_size_records_and_metadata_give_an_operator_its_names_types_and_shapes(operator):
    env = RECORDS_ON | {"ASCEND_CUSTOM_OPP_PATH": str(operator.folder / "opp")}
    first, second, on_device = capture(operator, "scale(); scale(); scale(upload)", env=env)
    assert "guess" not in operator.stderr
    for launch in (first, on_device):
        x, bias, z, workspace, _ = launch.args
        assert (x.name, x.dtype, x.before().shape, x.size_source) == ("x", "float32", (32, 32), "size record")
        assert (z.name, z.access, z.after().tolist()) == ("z", "out", list(range(0, 2048, 2)))
        assert (bias.kind, bias.before(), workspace.role, workspace.nbytes) == ("pointer", None, "workspace", 100)
        assert (launch.tiling.raw, launch.tiling.source) == (struct.pack("<ii", 1024, 2), "metadata")
        assert msdump.replay(launch).verdict == "identical"
    assert first.args[4].raw != second.args[4].raw
    assert first.tiling == second.tiling


def test_without_size_records_a_pool_is_cut_and_the_summary_names_the_setting(operator):
    (launch,) = capture(operator, "scale()")
    assert sizes(launch)[0] == (16 << 20, "allocation")
    assert launch.args[0].cut
    assert "ASCEND_DUMP_SCENE=aic_err_brief_dump" in operator.stderr
    assert msdump.replay(launch).verdict == "identical"


def test_replay_says_when_the_kernel_reaches_past_the_cut(operator):
    (launch,) = capture(operator, "scale()", config="dump: {max_guess: 1KiB}")
    result = msdump.replay(launch)
    assert result.verdict == "unchecked"
    assert "dump.max_guess" in result.reason


def test_each_source_outranks_the_next(operator):
    body = """
    tensor = describe(x - 8, 3, [4, 512], [512, 1], offset=2)
    describe(z, 0, [8, 8], [1, 128])
    scale()
    call("aclDestroyTensor", tensor, library="libnnopbase.so")
    scale()
    """
    described, destroyed = capture(operator, body)
    x, _, z, *_ = described.args
    assert (x.nbytes, x.size_source, x.dtype, x.shape, x.format) == (8192, "aclCreateTensor", "int32", (4, 512), "ND")
    assert (z.nbytes, z.shape) == (4 * (7 + 7 * 128 + 1), None)
    assert destroyed.args[0].size_source == "allocation"

    config = "kernels: {Scale: {args: [{}, {}, {dtype: float32, shape: [2000]}]}}"
    recorded, _ = capture(operator, body, env=RECORDS_ON, config=config)
    assert (sizes(recorded)[0], sizes(recorded)[2]) == ((4096, "size record"), (8000, "signature"))
    assert (recorded.args[0].dtype, recorded.args[0].shape) == ("int32", (32, 32))


def test_static_metadata_lists_tables_and_exception_info(operator):
    body = """
    device.launch_host("fixed_0", 0, x, z)
    table = words(z, z + 4096)
    device.launch_host("listed_0", Payload(words(24, 1 | 1 << 32, 3, x + 4)), Payload(table))
    info = array("Q", [0, 6, 1 << 56 | 1, 8, 1 << 56 | 2, 12, 16, 0])
    fetch("rtSetExceptionExtInfo", bytearray(words(address_of(info), 0)))
    device.launch_host("listed_0", Payload(words(24, 1 | 1 << 32, 3, x + 8)), upload(table))
    info = array("Q", [0, 2 | 1 << 32, 40, 4 << 56 | 8])
    fetch("rtSetExceptionExtInfo", bytearray(words(address_of(info), 0)))
    device.launch_host("fixed_0", 0, x, z)
    device.launch_host("fixed_0", 0, x, z)
    """
    fixed, listed, with_sizes, announced, next_one = capture(operator, body)
    assert sizes(fixed)[1:] == sizes(next_one)[1:] == [(24, "metadata"), (4, "metadata")]
    assert fixed.args[1].shape == (2, 3)
    assert [(m.nbytes, m.size_source) for m in listed.args[0].members] == [(12, "descriptor")]
    assert [(m.nbytes, m.size_source) for m in with_sizes.args[1].members] == [(12, "size record"), (16, "size record")]
    assert (sizes(announced)[1], announced.args[2].role) == ((40, "size record"), "workspace")
    assert [msdump.replay(launch).verdict for launch in (fixed, listed, with_sizes)] == ["identical"] * 3


def test_each_launch_gets_its_own_size_record_or_none(operator):
    body = f"""
    first, second = upload(tiling_with_size_record(8192)), upload(tiling_with_size_record(4096))
    for tiling in (first, second):
        device.launch_host("{NAME}_1", x, 0, z, workspace, tiling)
    device.binary = Device().binary
    device.launch_host("nothing", x, 0, 8, 9, Payload(tiling_with_size_record()))
    """
    first, second, scalars = capture(operator, body, env=RECORDS_ON)
    assert [sizes(launch)[0] for launch in (first, second)] == [(8192, "size record"), (4096, "size record")]
    assert (scalars.dumped, scalars.args[2].kind) == (True, "value")


def test_description_dies_with_its_memory_and_a_collective_kernel_is_noted(operator):
    body = """
    describe(first := malloc(4096), 1, [4], [1])
    ok(acl.rt.free(first))
    assert malloc(4096) == first
    device.launch_host("collective_0", 0, 0, first, z)
    """
    (launch,) = capture(operator, body)
    assert sizes(launch)[2:] == [(4096, "allocation"), (4, "metadata")]
    assert "other ranks" in launch.notes[0]


def test_neighbour_that_changes_in_the_pool_is_no_difference(work):
    script = """
        device, pool = Device(), upload(bytes(4096))
        import threading
        def change_neighbour_then_release():
            ok(acl.rt.set_device(0))
            while read_floats(pool + 512, 1) != [1]:
                pass
            write(pool + 2048, b"other work")
            write(pool + 516, b"go")
        threading.Thread(target=change_neighbour_then_release).start()
        device.launch("signal_then_wait", pool + 512)
    """
    result = msdump.replay(work.capture(script).launches[0])
    assert (result.verdict, "other work" in result.reason) == ("unchecked", True)


HEADER = """
    #include <cstdint>
    struct Inner { int32_t factors[1]; };
    struct ScaleTiling { uint32_t total; Inner inner; };
"""


def test_tiling_header_names_fields_sizes_tensors_and_stays_in_the_capture(operator):
    header = operator.write("tiling.h", HEADER)
    config = """
        kernels:
          Scale:
            tiling: {header: tiling.h, struct: ScaleTiling}
            args: [{dtype: float32, shape: [total]}]
    """
    (launch,) = capture(operator, "scale()", env=RECORDS_ON, config=config)
    assert "warning" not in operator.stderr
    header.unlink()
    assert launch.tiling.fields == {"total": 1024, "inner": {"factors": [2]}}
    assert (launch.args[0].shape, launch.args[0].size_source) == ((1024,), "signature")

    operator.write("tiling.h", HEADER.replace("[1]", "[5]"))
    assert "its tiling has 8 bytes, but ScaleTiling has 24" in operator.msdump(
        "show", "capture", "0", "-c", "session.yaml"
    )
    capture(operator, "scale()", config=config)
    assert "the header may be out of date" in operator.stderr


ALLOCATORS = """
    device = Device()
    def use(address, size=100):
        write(address + size - 1, b"\\x20")
        device.launch_host("mark_ends", address, size)
        ok(device.sync())
    for name, rest in {
        "aclrtMallocAlign32": [0], "aclrtMallocCached": [0], "aclrtMallocWithCfg": [0, 0],
        "aclrtMallocForTaskScheduler": [0, 0], "rtMalloc": [0, 0], "rtsMalloc": [0, 0, 0], "aclrtMemAllocManaged": [1],
    }.items():
        use(fetch(name, OUT, 100, *rest))

    pool = fetch("aclrtMemPoolCreate", OUT, bytearray(struct.pack("<4IQ32x", 0, 0, 0, 1, 1 << 20)))
    use(fetch("aclrtMemPoolMallocAsync", OUT, 100, pool, device.stream))
    first, second = bytearray(100), bytearray(110)
    use(fetch("aclrtHostRegister", first, 100, 0, OUT))
    fetch("aclrtHostRegisterV2", second, 110, 2)
    use(fetch("aclrtHostGetDevicePointer", address_of(second) + 10, OUT, 0))

    page = 2 << 20
    start = fetch("aclrtReserveMemAddress", OUT, 4 * page, 0, 0, 0)
    for offset in (page, 0):
        physical = fetch("aclrtMallocPhysical", OUT, page, array("I", [0, 0, 4, 0, 1, 0, 0, 0]), 0)
        fetch("aclrtMapMem", start + offset, page, 0, physical, 0)
    use(start + page - 50, page + 50)
    fetch("aclrtUnmapMem", start + page)
    use(start + page - 100)

    key = bytearray(128)
    fetch("aclrtIpcMemGetExportKey", fetch("aclrtMallocAlign32", OUT, 128, 0), 128, key, len(key), 0)
    use(fetch("aclrtIpcMemImportByKey", OUT, key, 0) + 28)
"""


def test_allocators(work):
    launches = work.capture(ALLOCATORS).launches
    assert [launch.args[0].nbytes for launch in launches] == [100] * 10 + [(2 << 20) + 50, 100, 100]
    assert {launch.args[0].after()[-1] for launch in launches} == {0x22}
    assert msdump.replay(launches[10]).verdict == "identical"
