"""The page works with a keyboard alone, on a narrow screen, and in the dark."""

import numpy as np
import pytest
from playwright.sync_api import expect

from support.report_pages import (
    WIDTHS,
    at_both_widths,
    colour_at,
    css,
    is_whole_on_screen,
    launch,
    listed,
    make_report,
    point_in,
    process,
    row_of,
    write_processes,
    writes,
)


@pytest.fixture(scope="module")
def two_streams(tmp_path_factory):
    """Thirty launches on two streams in turn. The first is `rms_norm`, and has NaN at [1, 5] and [3, 0]."""
    values = np.arange(32, dtype=np.float32).reshape(4, 8)
    values[1, 5] = values[3, 0] = np.nan
    launches = [launch("rms_norm", writes("z", values))]
    launches += [launch("gelu" if number % 3 else "softmax", stream=number % 2) for number in range(1, 30)]
    timings = [(number, 1 + 1000 * number, 900) for number in range(30)]
    return make_report(write_processes(tmp_path_factory.mktemp("streams") / "a", process(launches, timings, rank=12)))


def tab_to(page, selector):
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def walk(page, node, steps):
    for key, text in steps:
        page.keyboard.press(key)
        expect(node).to_contain_text(text)


@at_both_widths
def test_the_tables_work_by_keyboard(two_streams, visit):
    page = visit(two_streams)
    title = page.locator("#launch h2")
    tab_to(page, "#launches")
    walk(page, title, [("ArrowDown", "0:1 "), ("PageDown", "0:9 "), ("End", "0:29 "), ("ArrowUp", "0:28 ")])
    expect(page.get_by_role("option", selected=True)).to_be_in_viewport()
    tab_to(page, "#kernels .order")
    page.keyboard.press("Enter")
    expect(page.locator("#kernels .name")).to_have_text(["gelu", "rms_norm", "softmax"])
    tab_to(page, "#kernels .name")
    for key in ("End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(listed(page)).to_have_text(["0:0"])
    page.locator("#search").fill("softmax")
    walk(page, title, [("Enter", "0:3 "), ("ArrowDown", "0:6 "), ("Enter", "0:6 ")])
    expect(page.locator("#launch")).to_be_focused()
    expect(title).to_be_in_viewport()


@at_both_widths
def test_the_timeline_works_by_keyboard(two_streams, visit):
    page = visit(two_streams)
    tab_to(page, "#timeline .plot")
    expect(page.locator("#tip")).to_contain_text("0:0 rms_norm")
    steps = [("ArrowDown", "0:1 "), ("ArrowRight", "0:3 "), ("End", "0:29 "), ("ArrowUp", "0:28 ")]
    walk(page, page.locator("#launch h2"), steps)
    expect(page.locator("#tip")).to_contain_text("0:28 gelu")
    expect(page.locator("#timeline")).to_be_in_viewport()
    walk(page, page.locator("#range"), [("+", "17 of 30"), ("+", "9 of 30"), ("0", "30 of 30")])
    page.keyboard.press("Enter")
    expect(page.locator("#launch")).to_be_focused()


@at_both_widths
def test_the_maps_work_by_keyboard(two_streams, visit):
    page = visit(two_streams)
    tip = page.locator("#tip")
    page.locator("#launch").focus()
    tab_to(page, ".histogram .plot")
    walk(page, tip, [("End", "30.3542 to 31: 1"), ("Home", "0 to 0.645833: 1")])
    walk(page, tip, [("Tab", "[1, 5] NaN"), ("ArrowLeft", "[1, 4] value 12"), ("ArrowDown", "[2, 4] value 20")])
    walk(page, tip, [("End", "[2, 7] value 23"), ("n", "[3, 0] NaN"), ("ArrowDown", "[3, 0]"), ("n", "[1, 5]")])
    expect(tip).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    expect(tip).to_be_hidden()


@pytest.mark.parametrize("width", [*WIDTHS, 999])
def test_a_clicked_launch_opens_on_screen(two_streams, visit, width):
    page = visit(two_streams)
    title = page.locator("#launch h2")
    page.mouse.click(*point_in(page.locator("#timeline"), 0.515, 0.8))
    expect(title).to_have_text("Launch 0:15 · softmax")
    expect(title).to_be_in_viewport(ratio=1)
    if width < 1000:
        page.get_by_text("Back to the list").click()
    expect(row_of(page, "0:15")).to_be_in_viewport()
    row_of(page, "0:16").click()
    expect(title).to_have_text("Launch 0:16 · gelu")
    expect(title).to_be_in_viewport(ratio=1)
    page.go_back()
    expect(title).to_have_text("Launch 0:15 · softmax")


@at_both_widths
def test_kernel_and_state_stay_visible(two_streams, visit, width):
    page = visit(two_streams)
    for name, kernel, state in (("0:0", "rms_norm", "first NaN; produced NaN; dumped"), ("0:3", "softmax", "traced")):
        for selector, text in ((".kernel b", kernel), (".state", state)):
            expect(node := row_of(page, name).locator(selector)).to_have_text(text)
            assert is_whole_on_screen(node)
    assert is_whole_on_screen(page.locator(".arguments td").last)
    assert page.evaluate("document.documentElement.scrollWidth") == width


def brightness(colour):
    channels = np.array(colour) / 255
    return float(
        np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92) @ (0.21, 0.72, 0.07)
    )


@at_both_widths
def test_the_dark_theme_follows_the_system_and_the_button(two_streams, visit):
    page = visit(two_streams, scheme="dark")
    timeline = page.locator("#timeline")
    for is_dark, button in ((True, "Light theme"), (False, "Dark theme")):
        paper = brightness(css(page.locator("#launch"), "backgroundColor"))
        assert (paper < 0.05) == is_dark
        for selector in ("#launch h2", "#launch dt", "#launch td", "#first-nan a"):
            lower, higher = sorted([paper, brightness(css(page.locator(selector).first, "color"))])
            assert (higher + 0.05) / (lower + 0.05) >= 4.5
        # The canvas follows too: this is the outline of the selected launch, which has the colour of text.
        timeline.scroll_into_view_if_needed()
        box = timeline.locator(".cursor").bounding_box()
        outline = colour_at(timeline, (box["x"] - 2.4, box["y"] + 0.7 * box["height"]))
        assert outline == css(page.locator("body"), "color")
        page.get_by_text(button).click()
