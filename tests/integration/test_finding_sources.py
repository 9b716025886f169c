"""Replay finds an operator's source in an installed package or in a checkout, and nowhere else."""

import hashlib
import json
import shutil
import struct

import msgspec
import pytest

import msdump
from msdump._errors import CannotReplay, MsdumpError
from msdump._replay.replayer import replay_launch
from msdump._replay.source_search import find_source
from msdump._sources.checkouts import Checkouts
from msdump._tiling.layout import decode
from msdump._tiling.tbe import tbe_layout

TBE = "opp/built-in/op_impl/ai_core/tbe"
BINARY, PYTHON_BINARY = "Raise_all_high_precision", "Lower_all"
# It stands for the vendor's binary, so it shares no text with the source.
BUILT = """
    __global__ void raised(int16_t* x, int16_t* y, GM_ADDR workspace, int32_t* tiling) {
        for (int i = 0; i < tiling[0]; ++i) y[i] = x[i] + tiling[1] + 100;
    }
    __global__ void lowered(int16_t* x, int16_t* y, int32_t* tiling) { y[0] = x[0] - tiling[1]; }
    """
KERNEL = """
    #include "../tools/bonus.h"
    __global__ void decoy(GM_ADDR x) {}
    __global__ void lift(GM_ADDR a, GM_ADDR b, GM_ADDR workspace, GM_ADDR tiling) {
        GET_TILING_DATA(data, tiling);
        static_assert(HIGH_PRECISION && DETERMINISTIC_MODE);
        for (int i = 0; i < data.count; ++i) ((DTYPE_X_REF*)b)[i] = ((DTYPE_X*)a)[i] + data.by + bonus();
    }
    """
BONUS = "inline int bonus() { return BONUS; }"
TILING = """
    #include "register/tilingdata_base.h"
    #include "ascendc/host_api/tiling/template_argument.h"
    ASCENDC_TPL_ARGS_DECL(Raise, ASCENDC_TPL_BOOL_DECL(flag, 0, 1));
    BEGIN_TILING_DATA_DEF(Usual) TILING_DATA_FIELD_DEF_ARR(int64_t, 4, others); END_TILING_DATA_DEF;
    BEGIN_TILING_DATA_DEF(Small)
    TILING_DATA_FIELD_DEF(int32_t, count);
    TILING_DATA_FIELD_DEF(int32_t, by);
    END_TILING_DATA_DEF;
    REGISTER_TILING_DATA_CLASS(Raise, Usual)
    REGISTER_TILING_DATA_CLASS(Raise_7, Small)
    """
WRAPPER = """
    raise SystemExit("a wrapper must never run")
    def lift():
        custom_compile_options = {'ascend910b': ['-DBONUS=100', '-fplugin=x'], 'ascend950': ['-DBONUS=1']},
        origin_func_name = "lift"
        ascendc_src_dir = "raise"
        ascendc_src_file = "raise.cpp"
        op_type = "Raise"
    """
X = {"name": "x", "dtype": "int16", "format": "ND"}
INTERFACE = {"inputs": [X], "outputs": [X], "deterministic": "true"}
CHECKOUT = {
    "math/raise/op_kernel/raise.cpp": KERNEL,
    "math/raise/op_kernel/raise_apt.cpp": "#error This is for another chip.",
    "math/raise/op_kernel/CMakeLists.txt": """
        add_kernel_sources(KERNEL_SRC raise_apt.cpp COMPUTE_UNITS ascend950)
        add_kernel_sources(COMPUTE_UNITS ascend910b OPTIONS "-DBONUS=100")
        """,
    "math/raise/op_host/raise_def.cpp": 'Add("opInterface.value", "lift"); AddConfig("ascend910b"); OP_ADD(Raise);',
    "math/raise/op_host/config/ascend910b/raise_binary.json": json.dumps(
        {"op_type": "Raise", "op_list": [{"bin_filename": "Raise_all", **INTERFACE}]}
    ),
    "shared/tools/op_kernel/bonus.h": BONUS,
    "shared/tools/op_host/all_tiling.h": TILING,
    "math/lower/op_kernel/lower.cpp": "",
    "math/lower/op_host/lower_def.cpp": "OP_ADD(Lower);",
}


def sidecar(name, operator, digest, **more):
    support = {**INTERFACE, "simplifiedKey": [f"{operator}/d=0,p=0"]}
    return json.dumps({"kernelName": name, "sha256": digest, "supportInfo": support, **more})


@pytest.fixture(scope="module")
def launches(shared_work):
    entries = (f"--entry={BINARY}_7=raised", f"--entry={PYTHON_BINARY}_3=lowered")
    # With another state folder, this is a binary that the user did not build and that replay may not run.
    elsewhere = {"XDG_STATE_HOME": str(shared_work.folder / "state")}
    shared_work.msdump("sim", "cc", shared_work.write("built.cpp", BUILT), "-o", "built.o", *entries, env=elsewhere)
    lower = shared_work.folder / "lower.o"
    lower.write_bytes((shared_work.folder / "built.o").read_bytes() + b"\0")
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (lower.with_name("built.o"), lower)]
    variables = {"compileInfo": {"_vars": {"3": ["_dim_0", "_ub_factor"]}}, "opParaSize": 8}
    package = {
        f"kernel/ascend910b/ops_math/raise/{BINARY}.json": sidecar(BINARY, "Raise", digests[0]),
        "impl/ops_math/dynamic/raise.py": WRAPPER,
        "impl/ops_math/ascendc/raise/raise.cpp": KERNEL,
        "impl/ops_math/ascendc/tools/bonus.h": BONUS,
        "impl/ops_math/ascendc/raise/raise_tiling.h": TILING,
        f"kernel/ascend910b/ops_legacy/lower/{PYTHON_BINARY}.json": sidecar(
            PYTHON_BINARY, "Lower", digests[1], **variables
        ),
        "impl/ops_legacy/dynamic/lower.py": "def lower(x, y): pass",
    }
    for folder, files in ((TBE, package), ("tree", CHECKOUT)):
        for name, text in files.items():
            shared_work.write(f"{folder}/{name}", text)
    capture = shared_work.capture(
        f"""
        device = Device()
        x, tiling = upload(array("h", [1, 2, 3, 4])), Payload(array("i", [4, 10]))
        device.binary = ok(acl.rt.binary_load_from_file("built.o", []))
        device.launch_host("{BINARY}_7", x, upload(bytes(8)), 0, tiling)
        device.binary = ok(acl.rt.binary_load_from_file("lower.o", []))
        device.launch_host("{PYTHON_BINARY}_3", x, upload(bytes(8)), tiling)
        ok(device.sync())
        """,
        env={"ASCEND_OPP_PATH": str(shared_work.folder / "opp")},
    )
    return list(capture.launches)


@pytest.fixture(autouse=True)
def nothing_installed(monkeypatch):
    monkeypatch.delenv("ASCEND_OPP_PATH", raising=False)
    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH", raising=False)


@pytest.fixture
def tree(shared_work, launches, tmp_path):
    return shutil.copytree(shared_work.folder / "tree", tmp_path / "tree")


@pytest.fixture
def package(shared_work, launches, tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_OPP_PATH", str(shutil.copytree(shared_work.folder / "opp", tmp_path / "opp")))
    return tmp_path / TBE


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_installed_source_replays_with_no_flags(shared_work, launches):
    output = shared_work.msdump("replay", "capture", "0", env={"ASCEND_OPP_PATH": str(shared_work.folder / "opp")})
    source = shared_work.folder / TBE / "impl/ops_math/ascendc/raise/raise.cpp"
    assert "identical" in output
    assert f"source: {source}, found in the package that holds a binary with the same hash" in output
    shown = json.loads(shared_work.msdump("show", "capture", "0", "--json"))["source"]
    assert shown == {"path": str(source), "is_python": False, "match": "hash"}


def test_checkout_gives_the_source_its_neighbours_and_the_tiling_fields(shared_work, launches):
    tree = shared_work.folder / "tree"
    result = msdump.replay(launches[0], checkouts=[tree])
    assert (result.verdict, result.source_match) == ("identical", "name")
    assert result.source == str(tree / "math/raise/op_kernel/raise.cpp")
    changed = msdump.replay(launches[0], checkouts=[tree], changes={"tiling.by": 20})
    assert (changed.verdict, changed.after(1).tolist()) == ("different", [121, 122, 123, 124])
    assert "count=4, by=10" in shared_work.msdump("show", "capture", "0", "--checkout", "tree")


def test_own_source_or_model_gets_what_the_checkout_knows(shared_work, launches, work):
    tree = shared_work.folder / "tree"
    edited = work.write("edited.cpp", KERNEL.replace("+ bonus()", "- bonus()"))
    result = msdump.replay(launches[0], source=edited, checkouts=[tree])
    assert (result.after(1).tolist(), result.source_match) == ([-89, -88, -87, -86], None)
    modelled = msdump.replay(launches[0], model=lambda x, tiling: x + tiling["by"] + 100, checkouts=[tree])
    assert modelled.verdict == "identical"


def test_hash_wins_over_a_checkouts_name(launches, package, tree):
    assert find_source(launches[0]._stored, (tree,), trust=False).path.is_relative_to(package)


def test_stored_path_is_searched_only_with_trust(launches):
    stored = launches[0]._stored
    record = msgspec.structs.replace(stored.record, dump=msgspec.structs.replace(stored.record.dump, binary=None))
    without_binary = stored.with_record(record, stored.blobs, None)
    with pytest.raises(CannotReplay, match=r"(?s)without its binary.*raise\.cpp.*ASCEND_OPP_PATH.*--trust"):
        replay_launch(without_binary)
    result = replay_launch(without_binary, trust=True)
    assert (result.verdict, result.source) == ("identical", stored.record.source.path)


def test_package_of_another_build_is_refused(launches, package):
    edit(package / f"kernel/ascend910b/ops_math/raise/{BINARY}.json", '"sha256": "', '"sha256": "0')
    with pytest.raises(CannotReplay, match="belongs to another build"):
        msdump.replay(launches[0])


def test_wrapper_cannot_lead_out_of_its_package(launches, package, tree):
    edit(package / "impl/ops_math/dynamic/raise.py", '"raise.cpp"', repr(str(tree / "math/raise/op_kernel/raise.cpp")))
    with pytest.raises(CannotReplay, match="does not include the source"):
        msdump.replay(launches[0])


def test_checkout_with_another_tiling_struct_is_refused(launches, tree):
    edit(tree / "shared/tools/op_host/all_tiling.h", "int32_t, by", "int64_t, by")
    with pytest.raises(CannotReplay, match=r"all_tiling\.h is not the version.*8 bytes, but Small has 16"):
        msdump.replay(launches[0], checkouts=[tree])


def test_two_sources_of_one_name_are_refused(launches, tree):
    shutil.copytree(tree / "math/raise", tree / "experimental/raise")
    with pytest.raises(CannotReplay, match=r"several sources.*experimental/raise.*math/raise"):
        msdump.replay(launches[0], checkouts=[tree])


def test_error_in_a_neighbour_names_its_real_file(launches, tree):
    (header := tree / "shared/tools/op_kernel/bonus.h").write_text('#include "absent.h"')
    with pytest.raises(CannotReplay, match=rf"(?s){header}:1.*source: .*raise\.cpp"):
        msdump.replay(launches[0], checkouts=[tree])


def test_operator_with_no_config_is_found_by_its_type_and_chip(tree):
    shutil.rmtree(tree / "math/raise/op_host/config")
    shutil.copytree(tree / "math/raise", tree / "experimental/raise")
    [found] = Checkouts([tree]).find("Raise_other_1", "Raise", "Ascend910B3")
    assert (found.path, found.match) == (tree / "math/raise/op_kernel/raise.cpp", "operator")
    assert not Checkouts([tree]).find("Raise_other_1", "Raise", "Ascend910B")


def test_python_source_points_to_model_although_the_checkout_has_a_namesake(shared_work, launches):
    with pytest.raises(CannotReplay, match=r"is Python \(.*lower\.py.*--model"):
        msdump.replay(launches[1], checkouts=[shared_work.folder / "tree"])
    assert launches[1].tiling.fields == {"_dim_0": 4, "_ub_factor": 10}


def test_checkout_must_be_a_folder(launches, tmp_path):
    with pytest.raises(MsdumpError, match="is not a folder"):
        msdump.replay(launches[0], checkouts=[tmp_path / "absent"])


def test_tbe_fields_are_named_only_if_their_widths_add_up():
    info = {
        "_vars": {"1": ["_dim", "alpha"], "2": ["_dim", "_factor", "alpha"]},
        "_var_attrs": [{"name": "alpha", "type": "float16", "length": 1}],
        "_int64_mode": True,
    }
    assert decode(tbe_layout(info, 1, 18), struct.pack("<qe", 5, 0.5)) == {"_dim": 5, "alpha": 0.5}
    assert tbe_layout(info, 1, 12) is None
    assert tbe_layout(info, 3, 18) is None
    assert tbe_layout({"_vars": 1}, 1, 18) is None
