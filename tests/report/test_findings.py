"""A replay's findings, with their source lines, its explanations and its pipes."""

import json
import shutil

import pytest
from playwright.sync_api import expect

import msdump
from msdump._build.compiler import compile_kernel
from msdump._replay.excerpts import Excerpt, excerpts_for
from msdump._replay.findings import Finding
from support.report_pages import at_both_widths, is_whole_on_screen, make_report
from support.workspace import KERNELS

RACE = 5
SCRIPT = """
    device = Device()
    device.launch("blend", floats(range(1, 1025)), floats(range(1024)), floats([0] * 1024), 0, blocks=2)
    ok(device.sync())
"""
SIGNATURE = """
    kernels:
      blend:
        args:
          - {name: x, dtype: float32, shape: [1024], access: in}
          - {name: y, dtype: float32, shape: [1024], access: in}
          - {name: z, dtype: float32, shape: [1024]}
          - {name: bug, dtype: int64}
"""
SOURCE_NAME = "<img src=x>.cpp"
SOURCE_LINES = (KERNELS / "inside.cpp").read_text().splitlines()


def line_of(name):
    (line,) = (number for number, text in enumerate(SOURCE_LINES, 1) if text.endswith(f"// {name}"))
    return line


@pytest.fixture(scope="module")
def raced(shared_work):
    """The capture and the folder of its saved replay. The source is gone by the time a report is made."""
    source = shared_work.write(SOURCE_NAME, "\n".join(SOURCE_LINES))
    compile_kernel(source, binary := shared_work.folder / "inside.o")
    capture = shared_work.capture(SCRIPT, env={"TOOLBOX": str(binary)}, config=SIGNATURE)
    result = msdump.replay(capture.launches[0], changes={"bug": RACE}, why="z[3]", costs=True)
    result.save(shared_work.folder / "raced")
    source.unlink()
    return capture, shared_work.folder / "raced"


@pytest.fixture(scope="module")
def raced_page(raced):
    capture, saved = raced
    return make_report(capture, "--replay", saved)


@pytest.fixture
def visit_changed(raced, tmp_path, report, visit):
    def run(change):
        capture, saved = raced
        result = json.loads((saved / "result.json").read_text())
        change(result)
        (shutil.copytree(saved, tmp_path / "changed") / "result.json").write_text(json.dumps(result))
        report(capture.path, "--replay", "changed")
        return visit(tmp_path / "report.html")

    return run


@at_both_widths
def test_findings_appear_with_their_source_lines(raced_page, visit):
    page = visit(raced_page)
    both_sides = [f"{line_of(name)}  {SOURCE_LINES[line_of(name) - 1]}" for name in ("result", "scale")]
    for part in ("#comparison", "#launch"):
        expect(page.locator(f"{part} .is-error + .is-source-file").first).to_contain_text(SOURCE_NAME)
        expect(page.locator(f"{part} .is-source-hit")).to_contain_text(both_sides)
    expect(page.locator("#comparison .is-source")).to_have_count(8)
    assert is_whole_on_screen(page.locator("#comparison .is-source-hit").first)


def test_a_strangers_replay_cannot_make_the_report_read_a_file(tmp_path, visit_changed):
    (private := tmp_path / "private.txt").write_text("kept to myself\n" * 9)

    def name_the_file(result):
        result["findings"][0] |= {"file": str(private), "line": 3, "other_file": str(private), "other_line": 5}
        result["excerpts"] = [{"file": str(private), "line": 5, "first_line": 5, "lines": ["<img src=x>"]}]

    page = visit_changed(name_the_file)
    expect(page.locator("#launch .is-error").first).to_contain_text(f"{private}:3")
    expect(page.locator("#launch .is-source-hit")).to_have_text("5 <img src=x>")
    expect(page.locator("body")).not_to_contain_text("kept to myself")
    expect(page.locator("img")).to_have_count(0)


def test_excerpts_end_with_their_file_and_skip_what_cannot_be_read(tmp_path):
    (source := tmp_path / "k.cpp").write_bytes(b"one\r\n\ttwo \xff\r\n" + b"x" * 1000)
    places = [(source, 1), (source, 4), (tmp_path, 1), (tmp_path / "gone.cpp", 1)]
    excerpts = excerpts_for(Finding("overlap", "", str(path), line) for path, line in places)
    assert excerpts == [Excerpt(str(source), 1, 1, ["one", "    two \ufffd", "x" * 240 + " ..."])]


@at_both_widths
def test_the_report_shows_errors_reasons_and_pipes_as_text(raced, raced_page, visit):
    page = visit(raced_page)
    expect(page.locator("#comparison.failure .is-error")).to_contain_text("error: pipe-race")
    expect(page.locator("#launch .is-why").first).to_have_text("why z[3]:")
    expect(page.locator("#launch .costs")).to_contain_text("an estimate that no NPU has checked")
    # The second row is MTE2 of the first core, which starts with the left input.
    pipes, place = page.locator(".pipes .plot"), f"DataCopy at {raced[1].with_name(SOURCE_NAME)}"
    pipes.hover(position={"x": 4, "y": 25})
    expect(page.locator("#tip")).to_contain_text(f"{place}:{line_of('left')}")
    for key in ("ArrowDown", "Home", "ArrowRight"):
        pipes.press(key)
    expect(page.locator("#tip")).to_contain_text(f"{place}:{line_of('right')}")
    expect(page.locator("img")).to_have_count(0)


def test_a_note_leaves_the_box_plain(visit_changed):
    page = visit_changed(lambda result: result["findings"][0].update(severity="note"))
    expect(page.locator("#comparison")).to_have_class("notice")
    expect(page.locator("#launch .facts dd").first).to_have_text("identical, 1 note; dumped")
