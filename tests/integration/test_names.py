"""Arguments get their names and types from the kernel itself, and kernels are called by their demangled names."""

import json
import shutil

import numpy as np
import pytest

import msdump
from msdump._build.compiler import compile_kernel
from msdump._kernel.demangling import readable_name
from msdump._kernel.elf import DEVICE_MACHINE
from msdump._kernel.names import matches
from msdump._sources.checkouts import Checkouts
from support.workspace import KERNELS

ROWS = {"count": 7, "ranges": [{"first": 1, "last": 2}, {"first": 3, "last": -4}], "strides": [5, 6]}
TWICE, BY_VALUE, LOADED, COPIED, UNCLEAR = 0, 2, 3, 4, 5
SHIFT = """
    shift(GM_ADDR x, int32_t first, int32_t count) {
        AscendC::GlobalTensor<float> row;
        row.SetGlobalBuffer((__gm__ float*)x + first);
        for (int at = 0; at < count; ++at) row.SetValue(at, row.GetValue(at) + 1);
    }
"""


def types_of(launch):
    return [(arg.name, arg.dtype, arg.type_source) for arg in launch.args]


@pytest.fixture(scope="module")
def launches(shared_work):
    shared_work.msdump("sim", "cc", KERNELS / "named.asc", "-o", "named")
    return shared_work.run("./named", flags=("--sim",)).launches


@pytest.fixture(scope="module")
def shift(shared_work):
    """One launch of an object from `sim cc`, and one of an object that tells nothing, as device code does."""
    source = shared_work.kernel_source("shift.cpp", SHIFT)
    shared_work.msdump("sim", "cc", source, "-o", "shift.o")
    compile_kernel(source, shared_work.folder / "silent.o")
    script = shared_work.script(
        'd = Device(); d.launch_host("shift", floats(range(5000)), struct.pack("<ii", 1, 2)); d.sync()'
    )
    for name in ("shift", "silent"):
        environment = {"TOOLBOX": str(shared_work.folder / f"{name}.o")}
        shared_work.msdump("run", "--sim", "-o", name, "--", *script, env=environment)
    return shared_work


def test_each_instance_of_a_template_gets_the_type_that_it_binds(launches):
    assert types_of(launches[0]) == [("x", "float32", "binding"), ("y", "float32", "binding")]
    assert types_of(launches[1]) == [("x", "float16", "binding"), ("y", "float16", "binding")]
    assert launches[0].args["y"].after()[:2].tolist() == [1, 2]


def test_structs_passed_by_value_have_fields(launches):
    launch = launches[BY_VALUE]
    assert types_of(launch)[:2] == [("x", "float32", "declaration"), ("row", "int32", "declaration")]
    assert (launch.tiling.fields, launch.tiling.source) == (ROWS, "declaration")
    assert launch.args["gain"].fields["factor"] == 1.5
    assert [member.name for member in launch.args["gain"].members] == ["gain.bias"]
    result = msdump.replay(launch, changes={"gain.factor": 2, "tiling.ranges[1].last": 10})
    assert result.after(0)[2] == 20.5


def test_tiling_behind_a_pointer_is_a_guess_unless_the_macro_loads_it(launches):
    assert (launches[LOADED].tiling.fields, launches[LOADED].tiling.source) == (ROWS, "binding")
    assert types_of(launches[LOADED])[:2] == [("x", "int32", "binding"), ("workspace", None, None)]
    assert (launches[COPIED].tiling.fields, launches[COPIED].tiling.source) == (ROWS, "guess")
    # It is still saved afterwards, so a kernel that writes to it is noticed.
    assert launches[LOADED].args["data"].after() is not None


def test_an_address_gets_no_type_unless_all_its_uses_agree(launches):
    launch = launches[UNCLEAR]
    assert {arg.name: arg.dtype for arg in launch.args if arg.dtype or arg.fields} == {"sum": "int64"}
    assert launch.args["address"].kind == "pointer"
    assert msdump.replay(launch).verdict == "identical"


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang")
def test_clang_gives_the_same_parameters(shared_work, launches):
    def parameters(**env):
        shared_work.msdump("sim", "cc", KERNELS / "named.asc", "-o", "kernels.o", env=env)
        entries = json.loads(shared_work.msdump("kernel", "kernels.o", "--json"))["entries"]
        return {entry["kernel_name"]: entry["parameters"] for entry in entries}

    found = parameters(CXX="clang++")
    assert found == parameters()
    assert [each["dtype"] for each in found["twice<half, 4>"]] == ["float16", "float16"]


def test_listed_launches_are_named_too_and_filters_take_the_plain_name(shared_work, launches):
    shared_work.msdump("run", "--sim", "-o", "one", "--kernel", "twice", "--skip", "1", "--count", "1", "--", "./named")
    assert "twice<float, 8>: 2 seen, 0 dumped" in shared_work.stderr
    assert "ASCEND_DUMP_SCENE" not in shared_work.stderr
    listed = msdump.Capture(shared_work.folder / "one").launches
    assert list(map(types_of, listed)) == list(map(types_of, launches))
    assert "kernel     twice<half, 4>\n" in shared_work.msdump("show", "one")
    found = json.loads(shared_work.msdump("ls", "one", "--kernel", "twice<float,8>", "--json"))["launches"]
    assert [(each["kernel"], each["kernel_name"]) for each in found] == [
        ("_Z5twiceIfLi8EEvPhS0_", "twice<float, 8>")
    ] * 2


def test_a_condition_can_name_a_field(shared_work, launches):
    shared_work.msdump("run", "--sim", "-o", "when", "--when", "tiling.ranges[1].last<0", "--", "./named")
    assert [each.kernel for each in msdump.Capture(shared_work.folder / "when").launches if each.dumped] == ["by_value"]


def test_diff_names_the_field(shared_work, launches):
    for name, factor in (("a", 1.5), ("b", 2)):
        context = launches[BY_VALUE].args_context()
        context.update("gain.factor", factor)
        context.save(shared_work.folder / name)
    assert "in gain, factor is 1.5" in shared_work.msdump("diff", "a", "b", status=1)


def test_the_starter_file_has_the_names_and_a_signature_wins(shared_work, launches):
    text = shared_work.msdump("config", "init", "capture")
    assert '"twice<half, 4>":' in text
    assert "do not fit" not in text
    edited = shared_work.write("edited.yaml", text.replace("dtype: float16", "dtype: int16"))
    again = msdump.Capture(shared_work.folder / "capture", edited).launches
    assert types_of(again[1]) == [("x", "int16", "signature"), ("y", "int16", "signature")]
    assert again[BY_VALUE].tiling.fields == ROWS


def test_show_marks_guesses_and_hints_only_at_what_is_missing(shared_work, launches):
    assert "RowsTiling (guess)" in shared_work.msdump("show", "capture", COPIED)
    assert "No type" not in shared_work.msdump("show", "capture", LOADED)
    assert "No type is known for either, ignored, bytes" in shared_work.msdump("show", "capture", UNCLEAR)
    shared_work.msdump("show", "capture", status=2)
    assert "holds 7 launches" in shared_work.stderr


def test_values_have_digits_enough_and_follow_numpy(shared_work, launches):
    lines = shared_work.msdump("show", "capture", TWICE, "--values", "y[1:3]").splitlines()
    assert [line.split() for line in lines[2:]] == [
        ["[1]", "1", "2", "changed"],
        ["[2]", "1.0000001", "2.0000002", "changed"],
    ]
    config = shared_work.write("shape.yaml", "kernels: {twice: {args: [{}, {dtype: float32, shape: [2, 4]}]}}")
    slices = {
        "y[1, :3]": np.s_[1, :3],
        "1[..., -1]": np.s_[..., -1],
        "y[::-1, 1::2]": np.s_[::-1, 1::2],
        "y[5:]": np.s_[5:],
    }
    flags = [f"--values={text}" for text in slices]
    values = json.loads(shared_work.msdump("show", "capture", TWICE, "-c", config, "--json", *flags))["values"]
    for found, index in zip(values, slices.values(), strict=True):
        wanted = launches[TWICE].args["y"].after().reshape(2, 4)[index]
        assert (found["shape"], found["after"]) == (list(wanted.shape), wanted.ravel().tolist())
    assert "ranges[1].last   -4" in shared_work.msdump("show", "capture", BY_VALUE, "--values", "tiling")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("yy", "no such argument"),
        ("y[8]", "outside a dimension of length 8"),
        ("y[0, :2]", "the shape of y is not known"),
        ("y[a]", "neither a whole number nor a slice"),
        ("y[::0]", "step cannot be zero"),
        ("y[1", "for example 'x[0, :8]'"),
    ],
)
def test_a_bad_slice_is_explained(shared_work, launches, text, message):
    assert shared_work.msdump("show", "capture", TWICE, "--values", text, status=2) == ""
    assert message in shared_work.stderr


def test_values_stop_at_the_limit(shift):
    [found] = json.loads(shift.msdump("show", "shift", "--values", "x", "--json"))["values"]
    assert (found["count"], found["truncated"], len(found["before"])) == (5000, True, 4096)
    assert "only the first 4096 of the 5000 elements" in shift.stderr


def test_an_object_and_a_source_give_the_same_names(shift):
    def shown(*words):
        args = json.loads(shift.msdump("show", *words, "--json"))["args"]
        return [(arg["name"], arg["dtype"], arg["type_source"]) for arg in args]

    wanted = [("x", "float32", "binding"), ("first", "int32", "declaration"), ("count", "int32", "declaration")]
    assert shown("silent") == [(None, None, None)] * 2
    assert shown("shift") == shown("silent", "--source", "shift.cpp") == wanted
    shift.msdump("export", "silent", "--source", "shift.cpp", "--to", "npy", "-o", "arrays")
    assert np.load(shift.folder / "arrays" / "x.after.npy")[:4].tolist() == [0, 2, 3, 3]
    assert '{name: "count", kind: value, dtype: int32}' in shift.msdump(
        "config", "init", "silent", "--source", "shift.cpp"
    )


def test_a_model_may_still_ask_for_an_argument_by_number(shift):
    def model(arg0, first):
        arg0[first.item() :][:2] += 1

    assert msdump.replay(msdump.Capture(shift.folder / "shift").launch(), model=model).verdict == "identical"


def test_debug_information_of_device_code_gives_the_parameters(work):
    path = work.compile("pad.o", "-g", "-shared", "-nostdlib", "-fno-weak", KERNELS / "foreign.cpp", compiler="g++")
    image = bytearray(path.read_bytes())
    image[18:20] = DEVICE_MACHINE.to_bytes(2, "little")
    path.write_bytes(image)
    [entry] = json.loads(work.msdump("kernel", path, "--kernel", "pad", "--json"))["entries"]
    found = [
        (p["offset"], p["name"], p["layout"]["name"] if "layout" in p else p.get("dtype")) for p in entry["parameters"]
    ]
    assert found == [
        *((0, "x", "float32"), (8, "y", None), (16, "text", None), (24, "any", None), (32, "fill", "int8")),
        *((40, "shape", "Shape"), (56, "extra", "int32"), (60, "packed", "Packed"), (72, "other", "Shape")),
    ]


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_Z5twiceILi64EEvPf", "twice<64>"),
        ("_ZN2ns3addIDhLj8EEEvPU3AS1hS2_", "ns::add<half, 8>"),
        ("_ZN12_GLOBAL__N_14copyEPh", "copy"),
        ("_Z6加法ILb1EEvv", "加法<true>"),
        ("_Z99short", "_Z99short"),
        ("Add_0", "Add_0"),
    ],
)
def test_demangling_needs_no_program(symbol, name, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert readable_name(symbol) == name
    assert matches(symbol, [name.partition("<")[0].rpartition("::")[2]])


def test_a_name_that_would_expand_to_gigabytes_is_abbreviated():
    symbol = "_Z1kI1a1bIS0_S0_E" + "".join(f"S1_IS{digit}_S{digit}_E" for digit in "23456789ABCDEFGHIJKLMNOPQRSTUVWXY")
    assert readable_name(f"{symbol}Evv").startswith("k<#")
    assert matches(f"{symbol}Evv", ["k"])


def test_an_operator_that_another_host_file_defines_has_its_own_kernel(work):
    work.write("ops/pack/op_host/pack.cpp", "OP_ADD(Pack); OP_ADD(Unpack);")
    sources = {name: work.write(f"ops/{name.lower()}/op_kernel/{name.lower()}.cpp", "") for name in ("Pack", "Unpack")}
    for operator, source in sources.items():
        assert [each.path for each in Checkouts([work.folder]).find("any", operator, None)] == [source]


def test_a_replay_tells_mismatches_by_the_source_and_keeps_its_verdict_and_bytes(shift):
    source = shift.kernel_source("nearly.cpp", SHIFT.replace("+ 1)", "+ 1.0000005f)"))
    result = msdump.replay(msdump.Capture(shift.folder / "silent").launch(), source=source)
    (mismatch,) = result.mismatches
    assert "x (float32 in the source): 2 of 5000 elements differ (0 beyond tolerance); first at [1]" in str(result)
    assert (result.verdict, mismatch.dtype, mismatch.name, mismatch.total) == ("different", None, None, 20000)
    assert result.after(0).dtype == result.launch.args[0].after().dtype == np.uint8
    result.save(shift.folder / "nearly")
    shift.msdump("report", "silent", "--replay", "nearly", "-o", "nearly.html")


def test_replay_all_takes_one_launch_and_refuses_what_would_replay_nothing(shift):
    capture = msdump.Capture(shift.folder / "shift")
    assert [each.verdict for each in msdump.replay_all(capture.launch(), sweep={"count": [2]})] == ["identical"]
    with pytest.raises(msdump.MsdumpError, match="the filter matches no launch"):
        msdump.replay_all(capture.launches.filter(kernel="shfit"))
    with pytest.raises(msdump.MsdumpError, match="'0:0' is not a launch"):
        list(msdump.replay_all(["0:0"]))
