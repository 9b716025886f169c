"""Replay with changes, and a capture as a regression suite."""

import json
import multiprocessing
import shutil
import textwrap
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

import msdump
from msdump._paths import sim_home
from support.captures import damage_blob

SCRIPT = """
    device, x = Device(), floats([1, 2, 3, 4])
    for factor in (3, 3, 5):
        device.launch("scale", x, floats([0] * 4), Payload(struct.pack("<ii", 4, factor)))
    device.launch("crash", x)
    device.launch("double_in_place", floats([1, 2]), 2)
"""
CONFIG = """
    kernels:
      scale:
        tiling: {header: tiling.h}
        args:
          - {name: x, dtype: float32, shape: [count]}
          - {name: z, dtype: float32, shape: [count], access: out}
"""
SCALE, IN_PLACE = 0, 4


@pytest.fixture(scope="module")
def capture(shared_work):
    shared_work.write("tiling.h", "struct Tiling { int count; struct { int by[1]; } factor; };")
    return shared_work.capture(SCRIPT, config=CONFIG)


def z_after(capture, **changes):
    result = msdump.replay(capture.launches[SCALE], changes=changes)
    return result.verdict, result.after("z").tolist()


def test_set_tiling_field_tensor_element_scalar_and_block_count(capture, work):
    assert z_after(capture, **{"tiling.factor.by[0]": "-2"}) == ("different", [-2, -4, -6, -8])
    assert z_after(capture, **{"x[1]": 0.5}) == ("different", [3, 1.5, 9, 12])
    assert z_after(capture, z="nan") == ("identical", [3, 6, 9, 12])
    launch = capture.launches[IN_PLACE]
    assert msdump.replay(launch, changes={1: 1}).after(0).view("f4").tolist() == [2, 2]
    assert msdump.replay(launch, changes={"launch.block_dim": 3}).after(0).view("f4").tolist() == [8, 16]

    np.save(work.folder / "x.npy", np.array([1, 2, 3, 5], ">f8"))
    report = work.msdump("replay", capture.path, SCALE, "--set", "x=x.npy", "--json", status=1)
    assert [(each["name"], each["count"]) for each in json.loads(report)["results"][0]["mismatches"]] == [("z", 1)]
    assert capture.launches[SCALE].args[0].before().tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("tiling.cuont", 1, "the closest match is 'count'"),
        ("tiling.count", 1 << 31, "out of range"),
        ("tiling.count", 1.5, "not a whole number"),
        ("y", 1, "no such argument"),
        ("x", np.ones(5, "f4"), "has 20 bytes"),
        ("x", 1e300, "does not fit in float32"),
        ("x[4]", 1, "ends at byte 20"),
        ("x", "missing.npy", "cannot read missing.npy"),
        ("launch.block_dim", 0, "from 1 to 65535"),
    ],
)
def test_wrong_change_names_the_cause(capture, name, value, message):
    with pytest.raises(msdump.MsdumpError, match=message):
        msdump.replay(capture.launches[SCALE], changes={name: value})


def test_sweep_tabulates_which_combinations_keep_the_outputs(capture, work):
    sweep = ("replay", capture.path, SCALE, "--sweep=tiling.count=3, 4", "--sweep=launch.block_dim=1,2", "-j2")
    header, *rows, total = work.msdump(*sweep, status=1).splitlines()
    assert header.split()[:6] == ["LAUNCH", "tiling.count", "launch.block_dim", "VERDICT", "CPU", "MS"]
    verdicts = [" ".join(row.split()[1:4]) for row in rows]
    assert verdicts == ["3 1 different", "3 2 different", "4 1 identical", "4 2 identical"]
    # With two blocks, both store the same values, which is a note.
    assert total == "2 different, 2 identical; 4 findings"

    on_device = (*sweep[:3], "--sweep=tiling.count=4", "--engine=acl")
    header, row = work.msdump(*on_device, env={"ASCEND_HOME_PATH": str(sim_home())}).splitlines()
    assert "DEVICE MS" in header
    assert float(row.split()[3]) > 0


def test_reference_checks_a_changed_launch(capture):
    launch, changes = capture.launches[SCALE], {"x": [5, 6, 7, 8], "tiling.factor.by[0]": 10}

    def reference(x, tiling):
        return x * tiling["factor"]["by"][0]

    assert msdump.replay(launch, changes=changes, reference=reference).verdict == "identical"
    result = msdump.replay(launch, reference=lambda x: x * 3.03)
    assert (result.verdict, result.mismatches[0].actual) == ("different", 3)
    assert msdump.replay(launch, reference=lambda x: x * 3.03, rtol=0.02).verdict == "close"
    assert msdump.replay(launch, reference=lambda x: x * 3.03, atol=0.1).verdict == "different"


def test_rebuilt_binary_and_repeat(capture, work):
    body = "z[0] = 3, z[1] = 6, z[2] = 9, z[3] = (uint64_t)&x % 1000003"
    work.msdump("sim", "cc", work.kernel_source("k.cpp", f"other(float* x, float* z) {{ {body}; }}"), "-o", "k.o")
    # A stack address differs from process to process.
    assert "nondeterministic" in work.msdump("replay", capture.path, SCALE, "--binary=k.o", "--repeat=3", status=1)
    result = msdump.replay(capture.launches[SCALE], repeat=2)
    assert (result.verdict, result.deterministic) == ("identical", True)
    work.msdump("replay", capture.path, SCALE, "--binary=k.cpp", status=2)
    assert "--source" in work.stderr


def test_suite_goes_on_past_failures_and_writes_junit(capture, work):
    shutil.copytree(capture.path, work.folder / "copy")
    (name,) = capture.launches[2].args[1]._stored.region.after.blobs
    damage_blob(work.folder / "copy", name)
    output = work.msdump("replay", "copy", "--distinct", "--jobs=2", "--junit=out/report.xml", status=1)
    assert output.endswith("2 identical, 1 unchecked, 1 failed; 1 finding\n")
    suite = ElementTree.parse(work.folder / "out/report.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "0", "2", "0"]
    assert [case.get("name") for case in suite] == ["0:0", "0:2", "0:3", "0:4"]
    assert "damaged" in suite[1].find("error").text


@pytest.mark.parametrize(
    "make_executor",
    [ThreadPoolExecutor, lambda jobs: ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))],
    ids=["threads", "processes"],
)
def test_any_executor(capture, make_executor):
    with make_executor(2) as executor:
        reports = list(msdump.replay_all(capture.launches[2:], executor=executor))
    assert [(each.launch, each.verdict) for each in reports] == [
        ("0:2", "identical"),
        ("0:3", "failed"),
        ("0:4", "identical"),
    ]


def test_strict_turns_a_warning_into_a_failure(capture, work):
    body = "for (int i = 0; i < 4; i++) z[i] = x[i] * 3; z[5] = 0"
    replay = (
        "replay",
        capture.path,
        SCALE,
        "--source",
        work.kernel_source("k.cpp", f"scale(float* x, float* z, int*) {{ {body}; }}"),
    )
    assert "padding-write" in work.msdump(*replay)
    work.msdump(*replay, "--strict", "--junit=report.xml", status=1)
    assert ElementTree.parse(work.folder / "report.xml").find("testsuite").get("failures") == "1"


def test_argument_named_tiling_gives_its_fields_and_a_stale_header_is_a_finding(capture, work):
    header = work.write("tiling.h", "struct Tiling { int count, factor; };")
    config = work.write("c.yaml", textwrap.dedent(CONFIG) + "      - {name: tiling}\n")
    result = msdump.replay(
        msdump.Capture(capture.path, config).launches[SCALE], model=lambda x, tiling: x * tiling["factor"]
    )
    assert (result.verdict, result.findings) == ("identical", [])
    header.write_text("struct Tiling { int count, factor, more[8]; };")
    assert "tiling-size" in work.msdump("replay", capture.path, SCALE, "-c", config)


def test_setting_an_output_that_held_its_answer_changes_nothing(work):
    script = 'device = Device(); device.launch("scale", floats([1]), floats([3]), Payload(struct.pack("<ii", 1, 3)))'
    (launch,) = work.capture(script, config="kernels: {scale: {args: [{}, {dtype: float32, access: out}]}}").launches
    assert msdump.replay(launch, changes={1: 0}).verdict == "identical"


def test_options_that_would_be_ignored_or_misread_are_refused(capture):
    launch = capture.launches[SCALE]
    for options in ({"defines": ["A=1"]}, {"source": __file__, "defines": "A=1"}, {"reference": lambda tiling: None}):
        with pytest.raises(msdump.MsdumpError, match=r"need --source|must be lists|returned nothing"):
            msdump.replay(launch, **options)
    with pytest.raises(msdump.MsdumpError, match="lists of values"):
        msdump.replay_all([launch], sweep={"tiling.count": "34"})
    with pytest.raises(TypeError, match="sorce"):
        msdump.replay_all([launch], sorce="k.cpp")
