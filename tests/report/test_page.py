"""The page as a whole: what it holds, what it leaves out, and what it never does."""

import numpy as np
import pytest
from playwright.sync_api import expect

from msdump._report import content, listing
from msdump._report.comparisons import Comparison
from msdump._store.losses import Losses
from support.captures import damage_blob, packed_blobs
from support.report_pages import NAN_COLOUR, look_at, point_in, write_capture


def test_culprit_is_on_top_and_a_click_shows_a_launchs_tensors(crashed, visit):
    crashed.msdump("report", "capture", "-o", "report.html", umask=0)
    assert (crashed.folder / "report.html").stat().st_mode & 0o777 == 0o600
    page = visit(crashed.folder / "report.html")
    expect(page.locator("main > section").first).to_contain_text("Launch 0:1 (crash) failed")
    expect(page.locator("#launch h2")).to_have_text("Launch 0:1 · crash")
    expect(page.locator("#clock")).to_contain_text("CPU times from the simulated runtime")
    expect(page.locator("#range")).to_have_text("2 of 2 launches in view")

    page.get_by_role("option").filter(has_text="scale").click()
    expect(page.locator(".tensor h3")).to_have_text(["xfloat32 [4, 8]", "zfloat32 [4, 8]"])
    expect(page.locator(".tiling")).to_have_text("sizes [32, 3]")
    output = page.locator("figure").last
    expect(output).to_contain_text("min 0, max 93, mean 46.7419, 1 NaN")
    assert look_at(output.locator(".heat-map"), 5.5 / 8, 1.5 / 4) == (NAN_COLOUR, "[1, 5]\nNaN")
    assert look_at(output.locator(".histogram"), 47.5 / 48, 0.5) == ((0x3D, 0x74, 0xC5), "91.0625 to 93: 1")


def test_hostile_names_stay_text(tmp_path, report, visit):
    name = '</script><img src=x onerror="console.error(1)"><!--{{7*7}}\'&amp;'
    write_capture(tmp_path / "<img>", [(name, np.ones(4))], name, culprits=[f"launch 0:0 ({name}) hung"])
    report("<img>")
    page = visit(tmp_path / "report.html")
    expect(page.locator("header")).to_contain_text("<img>")
    for place in ("#culprits", "#kernels", "#launch h2", ".arguments", ".tensor h3"):
        expect(page.locator(place)).to_contain_text(name)
    expect(page.locator("#launches .kernel")).to_have_attribute("title", name)
    expect(page.locator("#launches .kernel")).to_contain_text(name[: name.index("<!--")])
    assert name in look_at(page.locator("#timeline"), 0.02, 0.5)[1]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none'; script-src 'sha256-")


@pytest.mark.parametrize(("simulated", "clock", "total"), [(True, "CPU", "Total (CPU)"), (False, "device", "Total")])
def test_timeline_zooms_and_names_its_clock(tmp_path, report, visit, simulated, clock, total):
    timings = [(0, 0, 1000), (1, 1000, 8000), (2, 9000, 1000)]
    write_capture(tmp_path / "a", [(k, None) for k in ("short", "long", "short")], "z", simulated, timings)
    report("a")
    page = visit(tmp_path / "report.html")
    expect(page.locator("#kernels th").nth(2)).to_have_text(total)
    expect(page.locator("#kernels tbody tr")).to_contain_text(["long18 µs", "short22 µs"])
    assert ("CPU" in page.locator("#clock").inner_text()) == simulated
    timeline = page.locator("#timeline")
    page.mouse.click(*point_in(timeline, 0.5, 0.75))
    expect(page.locator(".facts")).to_contain_text(
        f"8 µs of {clock} time, from 1 µsWhererank 3, process 0, device 0, stream 1"
    )
    page.mouse.move(*point_in(timeline, 0.3, 0.5))
    page.mouse.down()
    page.mouse.move(*point_in(timeline, 0.6, 0.5), steps=2)
    page.mouse.up()
    expect(page.locator("#range")).to_have_text("1 of 3 launches in view")
    page.get_by_text("Show all").click()
    expect(page.locator("#range")).to_have_text("3 of 3 launches in view")


def test_100000_launches_stay_small_and_say_what_is_left_out(tmp_path, report, visit):
    launches = ((f"kernel{n % 50}", np.ones(4) if n % 10_000 == 9999 else None) for n in range(100_000))
    write_capture(tmp_path / "a", launches)
    assert "left out the tensors of 7 of 10 dumped launches" in report("a", "--draw", 2, "--launch", 99_999)
    assert (tmp_path / "report.html").stat().st_size < 4 << 20
    page = visit(tmp_path / "report.html")
    expect(page.locator("#clock")).to_contain_text("Host launch times")
    expect(page.locator(".left-out")).to_contain_text("7 of 10 dumped launches")
    expect(page.get_by_role("option", selected=True)).to_contain_text("0:99999")
    expect(page.locator(".tensor h3")).to_have_count(1)
    assert page.locator("body *").count() < 2000
    page.locator("#search").fill("KERNEL49 dumped stream 1")
    expect(page.locator("#matches")).to_have_text("10 of 100,000")
    page.get_by_role("option").nth(5).click()
    expect(page.locator("#launch")).to_contain_text("make the report with --launch 0:59999")


def test_a_culprit_is_listed_even_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MAX_LISTED", 3)
    capture = write_capture(tmp_path / "a", [("k", np.ones(1))] * 9, culprits=["launch 0:8 (k) hung"])
    found = content.gather(capture._stored, Comparison(), [], 1, print, Losses())
    assert list(found.data["tensors"]) == ["0:8"]
    assert found.left_out[1].startswith("5 launches")


def test_a_launchs_gaps_are_shown(tmp_path, report, visit):
    capture = write_capture(tmp_path / "a", [("k", None)])
    report("a")
    (gap,) = capture.launches[0].gaps
    expect(visit(tmp_path / "report.html").locator(".facts")).to_contain_text(f"Gaps{gap.message}")


def test_an_empty_capture_says_so(tmp_path, report, visit):
    write_capture(tmp_path / "a", [])
    report("a")
    expect(visit(tmp_path / "report.html").locator("#launch")).to_have_text("The capture holds no launches.")


def test_no_file_is_lost(tmp_path, report):
    write_capture(tmp_path / "a", [("k", np.ones(4))])
    (notes := tmp_path / "notes.html").write_text("mine")
    assert "is not a report" in report("a", output=notes.name, status=2)
    for _ in range(2):
        report("a")
    written = (tmp_path / "report.html").read_bytes()
    damage_blob(tmp_path / "a", min(packed_blobs(tmp_path / "a")))
    assert "is damaged" in report("a", "--launch", "0:0", status=2)
    assert (notes.read_text(), (tmp_path / "report.html").read_bytes()) == ("mine", written)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "notes.html", "report.html"]


def test_launches_are_grouped_by_their_aclnn_call(work, framework, visit):
    work.run(*framework.command(steps=2), flags=("--mode", "trace"))
    work.msdump("report", "capture", "-o", "report.html")
    page = visit(work.folder / "report.html")
    row = page.locator("#calls tr", has_text="aclnnMatmul")
    expect(row.locator("td")).to_have_text(["aclnnMatmul", "2", "4"])
    row.click()
    expect(page.get_by_role("option")).to_contain_text(["mat_mul (MatMul in", "cast_down (Cast in"] * 2)
    page.get_by_role("option").last.click()
    expect(page.locator(".facts")).to_contain_text("Cast in aclnnMatmul, which began with 0:19")
