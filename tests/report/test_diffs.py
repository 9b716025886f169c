"""The page shows what `diff` finds, and judges nothing itself."""

import json
import re
import struct
from typing import get_args

import numpy as np
import pytest
from playwright.sync_api import expect

from msdump import _format as fmt
from msdump._diff.result import Cause
from msdump._store.writer import CaptureWriter
from support.report_pages import LARGEST_ERROR_COLOUR, command, look_at, words, write_capture


def test_second_capture_is_aligned_past_an_inserted_launch(tmp_path, report, visit):
    good = np.zeros((2, 3, 4), np.int16)
    bad = good.copy()
    bad[1, 0, 3] = 9
    write_capture(tmp_path / "a", [(kernel, good) for kernel in "pxqxrx"])
    write_capture(tmp_path / "b", zip("pxnyqxrx", [good] * 4 + [bad, good] * 2, strict=True))
    report("a", "--against", "b")
    page = visit(tmp_path / "report.html")
    page.locator("#search").fill("differs")
    expect(page.get_by_role("option")).to_contain_text(["0:2", "0:4"])
    page.get_by_role("option").last.click()
    expect(page.locator(".facts")).to_contain_text("paired with 0:6 in B")
    found = look_at(page.locator(".errors .heat-map"), 3.5 / 4, 3.5 / 6)
    assert found == (LARGEST_ERROR_COLOUR, "[1, 0, 3]\nerror 9")


def write_run(root, count=2, run=None, x=(1, 1), old=(0, 0), z=(5, 0), scalar=1, access="in", **facts):
    """Each launch reads `x`, and turns `old` into `z`."""
    writer = CaptureWriter(root, "refuse")
    writer.write_run(fmt.RunRecord("0", "host", ["app"], "dump", 0, **{"exit_status": 0} | (run or {})))
    x, old, z = (writer.blobs.put_content(np.array(each, "f4").tobytes()) for each in (x, old, z))
    facts = {
        "block_dim": 1,
        "binary_hash": "0" * 32,
        "tiling_key": 1,
        "block": fmt.ArgBlock(struct.pack("<3Q", 4096, 8192, scalar), [], delimited=True),
        "args": [
            fmt.ArgRecord("pointer", 0, 8, 4096, 8, "signature", "x", "float32", [2], access=access),
            fmt.ArgRecord("pointer", 8, 8, 8192, 8, "signature", "z", "float32", [2], access="out"),
            fmt.ArgRecord("value", 16, 8, 16, 8, "launch", "count", "int64"),
        ],
        "dump": fmt.Dump([fmt.Region(4096, x, x), fmt.Region(8192, old, z)]),
    } | facts
    launches = [fmt.LaunchRecord(n, "k", "api", time_ns=n, thread=1, device=0, stream=1, **facts) for n in range(count)]
    writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1)).append(launches)


# By name: how B is made, the verdict, the first cause, the caveats' codes, and how many error maps launch 0:0 has.
DIFFS = {
    "same": ({}, "same", None, [], 0),
    "unwritten bytes": ({"old": (7, 7), "z": (5, 7)}, "same", None, [], 0),
    "stale bytes": ({"x": (1, 2), "access": None}, "same", None, [], 0),
    "binary": ({"binary_hash": "1" * 32}, "different", "binary", [], 0),
    "launch": ({"block_dim": 2}, "different", "launch", [], 0),
    "tiling": ({"tiling_key": 2}, "different", "tiling", [], 0),
    "scalar": ({"scalar": 2}, "different", "scalar", [], 0),
    "input": ({"x": (1, 2), "z": (6, 0)}, "different", "input", [], 2),
    "output": ({"z": (5.000001, 0)}, "different", "output", [], 1),
    "fault": ({"error": 507015}, "different", "output", [], 0),
    "fewer launches": ({"count": 1}, "different", "sequence", [], 0),
    "more launches": ({"count": 3}, "different", "sequence", [], 0),
    "crash": ({"count": 1, "run": {"exit_status": 139}}, "different", "sequence", ["killed"], 0),
    "traced": ({"dump": None}, "unchecked", None, [], 0),
    "culprit": ({"run": {"culprits": ["launch 0:1 (k) failed"]}}, "unchecked", None, ["culprit"], 0),
    "crash at the end": ({"run": {"exit_status": 139}}, "unchecked", None, ["killed"], 0),
    "exit status": ({"run": {"exit_status": 1}}, "same", None, ["exit-status"], 0),
    "unfinished": ({"run": {"exit_status": None}}, "unchecked", None, ["unfinished"], 0),
    "missed": ({"run": {"missed_launches": True}}, "unchecked", None, ["missed-launches"], 0),
    "cut short": ({"count": 1, "run": {"exit_status": None}}, "unchecked", None, ["unfinished", "unpaired"], 0),
    "cut short, yet longer": ({"count": 3, "run": {"exit_status": None}}, "different", "sequence", ["unfinished"], 0),
}


def test_the_cases_cover_every_cause():
    assert {case[2] for case in DIFFS.values()} == {None, *get_args(Cause)}


@pytest.mark.parametrize("case", DIFFS)
def test_page_and_diff_agree(tmp_path, report, visit, case):
    how, verdict, cause, caveats, maps = DIFFS[case]
    write_run(tmp_path / "a", access=how.get("access", "in"))
    write_run(tmp_path / "b", **how)
    facts, said = json.loads(command("diff", "a", "b", "--json").stdout), command("diff", "a", "b")
    assert (facts["verdict"], facts["first"] and facts["first"]["cause"]) == (verdict, cause)
    assert said.exit_code == ["same", "different", "unchecked"].index(verdict)
    assert [(each["side"], each["code"]) for each in facts["caveats"]] == [("b", code) for code in caveats]
    assert all(f"In B, {each['message']}" in said.stdout for each in facts["caveats"])
    assert json.loads(command("diff", "b", "a", "--json").stdout)["verdict"] == verdict

    report("a", "--against", "b", "--launch", 0)
    page = visit(tmp_path / "report.html")
    expect(page.locator("#verdict")).to_have_text(verdict)
    shown = " ".join(page.locator("#comparison p").all_text_contents())
    assert words(re.sub(r"Launch \d+:\d+ ", "", shown)) == words(said.stdout)
    assert page.locator(".errors").count() == maps
    assert page.locator(".facts .differs").count() == (cause not in (None, "sequence"))
    unmatched = facts["unmatched"]
    expect(page.locator("#comparison")).to_contain_text(f"no partner: {unmatched['a']} in A, {unmatched['b']} in B")


def test_an_error_map_shows_what_diff_counts_and_no_more(tmp_path, report, visit):
    write_run(tmp_path / "a", old=(3, 0), z=(0.0, 0))
    write_run(tmp_path / "b", old=(7, 7), z=(-0.0, 7))
    report("a", "--against", "b")
    errors = visit(tmp_path / "report.html").locator(".errors")
    expect(errors).to_contain_text("z differs in 1 of 2 elements")
    assert [look_at(errors.locator(".heat-map"), x, 0.5)[1] for x in (0.25, 0.75)] == ["[0]\nerror 0", "[1]\nequal"]
