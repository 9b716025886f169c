"""The page shows what `replay --save` wrote, and judges nothing itself."""

import json
import re
from typing import get_args

import ml_dtypes
import numpy as np
import pytest
from playwright.sync_api import expect

import msdump
from msdump._replay.result import Verdict
from msdump._replay.saved import read_result
from support.report_pages import LARGEST_ERROR_COLOUR, command, look_at, words, write_capture


def test_errors_of_a_replay_are_shown_where_they_lie(crashed, tmp_path, report, visit):
    crashed.write("model.py", "def scale(x, z, sizes):\n    z[:] = x * 3\n    z[3, 2] += 5\n")
    crashed.msdump("replay", "capture", "0", "--model", "model.py:scale", "--save", "saved", status=1)
    report(crashed.folder / "capture", "--replay", crashed.folder / "saved")
    page = visit(tmp_path / "report.html")
    expect(page.locator("#comparison")).to_contain_text("first at [3, 2]: expected 78, replayed 83")
    page.locator("#comparison a").click()
    errors = page.locator(".errors .heat-map")
    assert look_at(errors, 2.5 / 8, 3.5 / 4) == (LARGEST_ERROR_COLOUR, "[3, 2]\nerror 5")
    assert look_at(errors, 5.5 / 8, 1.5 / 4)[1] == "[1, 5]\nequal"


RIGHT_MODEL = "z[:] = x * 3"
# By name: the verdict, the model's body, and replay's options.
REPLAYS = {
    "identical": ("identical", RIGHT_MODEL, []),
    "close": ("close", f"{RIGHT_MODEL}; z[3, 2] += 1e-5", []),
    "close by a given tolerance": ("close", f"{RIGHT_MODEL}; z[3, 2] += 5", ["--atol", 6]),
    "different by a given tolerance": ("different", f"{RIGHT_MODEL}; z[3, 2] += 1e-5", ["--atol", 0, "--rtol", 0]),
    "different by a NaN": ("different", f"{RIGHT_MODEL}; z[3, 2] = float('nan')", []),
    "different from a reference": ("different", RIGHT_MODEL, ["--reference", "model.py:other"]),
    "identical to a reference": ("identical", "z[:] = x", ["--reference", "model.py:other"]),
    "failed": ("failed", "raise ValueError('broken')", []),
    "unchecked": ("unchecked", "pass", ["--set", "z=3", "--set", "x=1", "--reference", "model.py:scale"]),
    "not run": ("unchecked", RIGHT_MODEL, ["--set", "nothing=1", "--junit", "results.xml"]),
}


@pytest.mark.parametrize("case", REPLAYS)
def test_page_and_replay_agree(crashed, tmp_path, report, visit, case):
    verdict, body, options = REPLAYS[case]
    (tmp_path / "model.py").write_text(f"def scale(x, z):\n    {body}\ndef other(x, z):\n    z[:] = x\n")
    capture = crashed.folder / "capture"
    said = command("replay", capture, 0, "--model", "model.py:scale", "--save", "saved", *options).stdout
    assert said.split()[:3] == ["0:0", "scale", verdict]
    report(capture, "--replay", "saved", "--launch", 0)
    page = visit(tmp_path / "report.html")
    expect(page.locator("#verdict")).to_have_text(re.compile(f"^1 {verdict}(;|$)"))
    expect(page.locator("dt:text-is('Comparison') + dd")).to_have_text(words(said).removeprefix("0:0 scale "))
    assert page.locator(".facts .differs").count() == (verdict in ("different", "failed"))
    assert page.locator(".errors").count() == (verdict in ("close", "different"))
    if verdict in ("close", "different"):
        tip = look_at(page.locator(".errors .heat-map"), 2.5 / 8, 3.5 / 4)[1]
        assert ("within tolerance" in tip, "equal" in tip) == (verdict == "close", False)


def test_page_and_replay_count_the_same_findings(work, tmp_path, report, visit):
    config = """kernels: {add: {args: [
        {name: x, dtype: float32, shape: [1], access: in}, {name: y, dtype: float32, shape: [1], access: out},
        {name: z, dtype: float32, shape: [1], access: in}, {name: count}]}}"""
    work.capture('for _ in "abc":\n    Device().launch("add", floats([1]), floats([2]), floats([0]), 1)', config=config)
    (tmp_path / "model.py").write_text("def add(x, y):\n    y[:] = 2\n    x[:] = 9\n")
    said = command("replay", "capture", "--model", "model.py:add", "--save", "saved", "--strict")
    assert (said.exit_code, said.stdout.splitlines()[-1]) == (1, "3 identical; 3 findings")
    report("capture", "--replay", "saved")
    page = visit(tmp_path / "report.html")
    expect(page.locator("#verdict")).to_have_text("3 identical; 3 findings")
    expect(page.locator("#comparison.warning")).to_contain_text("input-written: the kernel wrote to x")


def test_a_replay_of_another_capture_is_refused(tmp_path, report):
    a, _ = (write_capture(tmp_path / name, [("k", np.ones(2))] * count) for name, count in (("a", 2), ("b", 1)))
    (tmp_path / "model.py").write_text("def k(z):\n    z[:] = 1\n")
    command("replay", "a", "--model", "model.py:k", "--save", "saved")
    for folder in ("saved", "saved/0-1"):
        assert "holds a replay of another capture" in report("b", "--replay", folder, status=2)
    a.path.rename("moved")
    report("moved", "--replay", "saved")


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e5m2, np.complex64, bool, np.uint64])
def test_a_result_saved_from_python_is_drawn_for_any_type(tmp_path, report, visit, dtype):
    capture = write_capture(tmp_path / "a", [("k", np.array([1, 1], dtype))])
    result = msdump.replay(capture.launches[0], model=lambda: np.array([1, 0], dtype))
    result.save("anywhere")
    assert read_result(tmp_path / "anywhere").mismatches == result.mismatches
    assert np.load("anywhere/expected/arg0.npy").tobytes() == np.array([1, 1], dtype).tobytes()
    report("a", "--replay", "anywhere")
    assert look_at(visit(tmp_path / "report.html").locator(".errors .heat-map"), 0.75, 0.5)[1] == "[1]\nerror 1"


def test_a_damaged_saved_replay_is_refused(tmp_path, report):
    capture = write_capture(tmp_path / "a", [("k", np.ones(2))])
    msdump.replay(capture.launches[0], model=lambda: np.full(2, 5.0)).save("saved")
    (tmp_path / "saved/expected/arg0.npy").unlink()
    assert "arg0.npy is missing" in report("a", "--replay", "saved", status=2)
    good = json.loads((path := tmp_path / "saved/result.json").read_text())
    for change in ({"verdict": "fine"}, {"compared": []}, {"mismatches": [{"arg": "z"}]}):
        path.write_text(json.dumps(good | change))
        assert "is not the result of a replay" in report("a", "--replay", "saved", status=2)


def test_tensors_saved_with_no_result_are_drawn_with_no_verdict(tmp_path, report, visit):
    write_capture(tmp_path / "a", [("k", np.array([1, 2], ml_dtypes.float8_e5m2))] * 2)
    for name, last in (("0-0", 4), ("0-1", 2)):
        (folder := tmp_path / "saved" / name).mkdir(parents=True)
        np.save(folder / "arg0.npy", np.array([1, last], ml_dtypes.float8_e5m2))
    report("a", "--replay", "saved")
    page = visit(tmp_path / "report.html")
    expect(page.locator("#verdict")).to_have_text("2 with no verdict")
    expect(page.locator("#warnings")).to_contain_text("no result.json was saved for 2 launches")
    assert look_at(page.locator(".errors .heat-map"), 0.75, 0.5)[1] == "[1]\nerror 2"

    folder = folder.rename(folder.with_name("0-1-3"))
    assert "holds a sweep" in report("a", "--replay", "saved", status=2)
    report("a", "--replay", folder)
    np.save(folder / "arg0.npy", np.ones(3))
    assert "holds 24 bytes, but its tensor has 2" in report("a", "--replay", folder, status=2)


def test_the_cases_cover_every_verdict():
    assert {case[0] for case in REPLAYS.values()} == set(get_args(Verdict))
