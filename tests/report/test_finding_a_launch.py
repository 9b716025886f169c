"""Links, search, sorting and names: the ways to the launch that one wants."""

import numpy as np
import pytest
from playwright.sync_api import expect

from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._report import listing
from support.report_pages import (
    FAULT_COLOUR,
    at_both_widths,
    canvas_texts,
    command,
    css,
    is_whole_on_screen,
    launch,
    listed,
    make_report,
    process,
    reads,
    row_of,
    selected_colour,
    write_capture,
    write_launches,
    write_processes,
)

X = reads("x", np.ones(2))


@pytest.fixture(scope="module")
def two_ranks(tmp_path_factory):
    """Ranks 7 and 1 on devices 0 and 10. By the device's clock, the first kernel starts before any launch call."""
    first = [
        launch("gelu", X, time_ns=5000),
        launch("_Z5twiceILi64EEvPf", time_ns=6000, reason=reasons.SENTENCE.given(text="it cannot be dumped")),
        launch("scatter", X, time_ns=7000, error=507035),
        launch("after", time_ns=7500),
    ]
    second = [
        launch("all_gather", X, time_ns=5500, device=10, reason=reasons.INPUTS_ONLY),
        launch("wait", time_ns=6500, device=10),
    ]
    culprits = [
        fmt.Culprit(0, 2, "scatter", reasons.FAILED.given(status=507035)),
        fmt.Culprit(1, 1, "wait", reasons.HUNG.given(amount=60)),
    ]
    processes = (
        process(first, [(0, 3000, 2000), (1, 9000, 9000)], rank=7),
        process(second, [(0, 10_000, 500)], rank=1),
    )
    return make_report(write_processes(tmp_path_factory.mktemp("ranks") / "a", *processes, culprits=culprits))


def go_to(page, address):
    page.evaluate("address => location.hash = address", address)


@at_both_widths
def test_a_link_to_an_unknown_launch_opens_no_other(two_ranks, visit):
    page = visit(two_ranks, "#0:99")
    title = page.locator("#launch h2")
    expect(title).to_have_text("This report has no launch 0:99")
    expect(title).to_be_in_viewport()
    go_to(page, "#0%3A1")
    expect(title).to_have_text("Launch 0:1 · twice<64>")
    for address in ("0:1@3", "gelu", "%zz"):
        go_to(page, address)
        expect(title).to_have_text(f"This report has no launch {address}")
        expect(page.get_by_role("option", selected=True)).to_have_count(0)


@at_both_widths
def test_a_link_with_a_bare_number_opens_that_launch_or_asks_which(two_ranks, visit):
    page = visit(two_ranks, "#3")
    expect(page.locator("#launch h2")).to_have_text("Launch 0:3 · after")
    assert page.url.endswith("#0:3")
    go_to(page, "#0")
    expect(page.locator("#launch a")).to_have_text(["0:0", "1:0"])
    page.locator("#launch a").last.click()
    expect(page.locator("#launch h2")).to_have_text("Launch 1:0 · all_gather")


@at_both_widths
def test_the_advice_to_use_launch_works_for_a_traced_launch(tmp_path, monkeypatch, visit):
    monkeypatch.setattr(listing, "MAX_LISTED", 2)
    capture = write_capture(tmp_path / "a", [("k", None)] * 9)
    result = command("report", capture.path, "--launch", 7, "-o", tmp_path / "report.html")
    assert (result.exit_code, "the capture does not hold its tensors" in result.stderr) == (0, True)
    page = visit(tmp_path / "report.html")
    expect(page.locator(".left-out")).to_contain_text("--launch LAUNCH adds one")
    expect(listed(page)).to_have_text(["0:0", "0:1", "0:7"])
    expect(page.locator("#launch h2")).to_have_text("Launch 0:7 · k")
    expect(page.locator("#launch")).to_contain_text("The capture does not hold this launch's tensors.")
    expect(page.locator("#launch")).not_to_contain_text("--launch")


@at_both_widths
def test_search_finds_dumped_device_and_process(two_ranks, visit):
    page = visit(two_ranks)
    searches = {
        "dumped": "0:0 1:0 0:2",
        "traced": "0:1 1:1 0:3",
        "device 0": "0:0 0:1 0:2 0:3",
        "Process  1": "1:0 1:1",
        "rank 7, dumped": "0:0 0:2",
        "twice<64>": "0:1",
        "device 10 hung": "1:1",
        "_Z5twice": "0:1",
        "0:2": "0:2",
        "device 1": "",
    }
    for query, ids in searches.items():
        page.locator("#search").fill(query)
        expect(listed(page)).to_have_text(ids.split())
    expect(page.locator("#no-match")).to_be_visible()


@at_both_widths
def test_launches_can_be_sorted_by_time(two_ranks, visit):
    page = visit(two_ranks)
    # A launch that was not timed comes last in both directions.
    orders = [("Time", "0:1 0:0 1:0 1:1 0:2 0:3"), ("Time", "1:0 0:0 0:1 1:1 0:2 0:3")]
    for title, ids in [*orders, ("Start", "0:0 1:1 0:2 0:3 0:1 1:0")]:
        page.locator("#list-head").get_by_text(title).click()
        expect(listed(page)).to_have_text(ids.split())
    page.locator("#search").fill("traced")
    expect(listed(page)).to_have_text(["1:1", "0:3", "0:1"])


@at_both_widths
def test_long_names_and_ids_keep_the_parts_where_they_differ(tmp_path, visit, width):
    parts = [(dtype, key) for dtype in ("fp16", "bf16") for key in (1001, 1002)]
    names = [
        f"FlashAttentionScoreWithPagedCache_{dtype}_{'0123456789abcdef' * 4}_{key}_mix_aic" for dtype, key in parts
    ]
    executions = (
        launch(name, graph=0, recorded=123_456, execution=100_000 + number, executions_before=number)
        for number, name in enumerate(names)
    )
    timings = [(number, 1 + 1000 * number, 1000) for number in range(4)]
    page = visit(make_report(write_processes(tmp_path / "a", process(executions, timings, graphs=True))))
    expect(listed(page)).to_have_text([f"0:123456@{100_000 + number}" for number in range(4)])
    for selector in ("#launches .id", "#launches .kernel b", "#kernels .name"):
        assert len(set(page.locator(selector).all_inner_texts())) == 4
        assert all(map(is_whole_on_screen, page.locator(selector).all()))
    # A bar that is too short to tell its kernel from the others gets no name.
    assert len({text for text in canvas_texts(page) if "…" in text}) == (4 if width == 1280 else 0)
    expect(page.locator("#launch h2")).to_contain_text(names[0])


@at_both_widths
def test_the_selected_culprit_is_red(two_ranks, visit):
    page = visit(two_ranks)
    row = page.get_by_role("option", selected=True)
    expect(row).to_contain_text("failed with 507035")
    assert selected_colour(page) == css(row.locator(".badge"), "backgroundColor") == FAULT_COLOUR
    for red, green, blue in (css(row, "backgroundColor"), css(page.locator("#launch h2"), "color")):
        assert red > green == blue


@at_both_widths
def test_a_hang_does_not_read_as_failed(two_ranks, visit):
    page = visit(two_ranks, "#1:1")
    expect(page.locator("#culprits p").last).to_contain_text("Launch 1:1 (wait) was still running after 60 s")
    expect(row_of(page, "1:1").locator(".state")).to_have_text("hung; traced")
    expect(page.locator("#launch")).not_to_contain_text("failed")
    assert "hung" in canvas_texts(page)
    page.locator("#search").fill("failed")
    expect(listed(page)).to_have_text(["0:2"])


def test_each_way_not_to_finish_has_its_own_word(tmp_path, visit):
    causes = (reasons.STUCK, reasons.RUNNING_AT_END, fmt.Reason("of-a-later-msdump"))
    culprits = [fmt.Culprit(0, number, "k", cause) for number, cause in enumerate(causes)]
    launches = [*[launch("k")] * 3, launch("k", X, reason=reasons.KERNEL_TIMEOUT.given(amount=5))]
    page = visit(make_report(write_launches(tmp_path / "a", *launches, culprits=culprits)))
    expect(page.locator("#launches .badge")).to_have_text(["never started", "unfinished", "went wrong", "hung"])


@at_both_widths
def test_no_start_is_negative(two_ranks, visit):
    page = visit(two_ranks, "#0:0")
    expect(page.locator(".facts")).to_contain_text("2 µs of device time, from 0 ns")
    expect(page.locator("#launches")).not_to_contain_text("at -")
    ticks = [text for text in canvas_texts(page) if text.endswith("µs")]
    assert (ticks[0], any("-" in tick for tick in ticks)) == ("0 µs", False)
