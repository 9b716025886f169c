import json
import re
import shutil
import struct
import tracemalloc
from typing import get_args

import ml_dtypes
import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

import msdump
from msdump import _format as fmt
from msdump._cli import _msdump
from msdump._diff.result import Cause
from msdump._replay.result import Verdict
from msdump._replay.saved import read_result
from msdump._report import content, pictures
from msdump._report.comparisons import Comparison
from msdump._report.second_capture import SecondCapture
from msdump._store.losses import Losses
from msdump._store.writer import CaptureWriter
from support.captures import damage_blob, packed_blobs

NAN_COLOUR, LARGEST_ERROR_COLOUR = (0xE5, 0x00, 0x4C), (0xA1, 0x12, 0x12)
SIGNATURE = """
    kernels:
      scale:
        args:
          - {name: x, dtype: float32, shape: [4, 8], access: in}
          - {name: z, dtype: float32, shape: [4, 8], access: out}
          - {name: sizes, dtype: int32, shape: [2], role: tiling}
"""
PROGRAM = """
    device = Device()
    x = floats([float("nan") if i == 13 else i for i in range(32)])
    device.launch("scale", x, floats([0] * 32), Payload(struct.pack("<2i", 32, 3)))
    device.launch("crash", x)
    device.sync()
"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if the page logs anything, or asks for anything but itself."""
    page = browser.new_page(viewport={"width": 1400, "height": 1400}, offline=True)
    messages, requests, opened = [], [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", messages.append)
    page.on("request", lambda request: requests.append(request.url))

    def open_report(path):
        opened.append(path.as_uri())
        page.goto(opened[-1])
        expect(page.locator("#launch")).not_to_be_empty()
        return page

    yield open_report
    page.close()
    assert (messages, requests) == ([], opened)


@pytest.fixture(scope="module")
def crashed(shared_work):
    shared_work.capture(PROGRAM, "--profile", config=SIGNATURE)
    return shared_work


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Runs the command in this process, which saves starting Python, and returns what it said."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, output="report.html", status=0):
        result = CliRunner().invoke(_msdump, ["report", *map(str, arguments), "-o", output], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr

    return run


def write_capture(root, launches, name="z", simulated=True, timings=(), **run):
    """Each launch is a kernel's name and the array that it wrote, or None if it was only traced."""
    writer = CaptureWriter(root, "refuse")
    writer.write_run(fmt.RunRecord("0", "host", [name], "dump", 0, **{"exit_status": 0} | run))
    process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1, rank=3, simulated=simulated))
    records = []
    for number, (kernel, array) in enumerate(launches):
        records.append(record := fmt.LaunchRecord(number, kernel, "api", 1, 1000 * number, 1, 0, number % 2))
        if array is not None:
            record.block = fmt.ArgBlock(struct.pack("<Q", 4096), [fmt.Param(0, 8)])
            form = (name, array.dtype.name, list(array.shape))
            record.args = [fmt.ArgRecord("pointer", 0, 8, 4096, array.nbytes, "signature", *form, access="out")]
            before, after = map(writer.blobs.put_content, (bytes(array.nbytes), array.tobytes()))
            record.dump = fmt.Dump([fmt.Region(4096, before, after)])
    process.append(records)
    process.append_timings(timings)
    return msdump.Capture(root)


def point_in(chart, across, down):
    box = chart.locator(".plot").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def look_at(chart, across, down):
    """The colour and the tooltip at a place in a chart."""
    chart.scroll_into_view_if_needed()
    point = point_in(chart, across, down)
    chart.page.mouse.move(*point)
    read_pixel = """(canvas, [x, y]) => {
        const box = canvas.getBoundingClientRect();
        const copy = new OffscreenCanvas(1, 1).getContext("2d");
        copy.drawImage(canvas, Math.round(box.left - x), Math.round(box.top - y));
        return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    }"""
    colour = chart.locator(".chart > canvas").evaluate(read_pixel, list(point))
    return pytest.approx(tuple(colour), abs=3), chart.page.locator("#tip").inner_text()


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


def test_hostile_names_stay_text(tmp_path, report, visit):
    name = '</script><img src=x onerror="console.error(1)"><!--{{7*7}}\'&amp;'
    write_capture(tmp_path / "<img>", [(name, np.ones(4))], name, culprits=[f"launch 0:0 ({name}) hung"])
    report("<img>")
    page = visit(tmp_path / "report.html")
    expect(page.locator("header")).to_contain_text("<img>")
    for place in ("#culprits", "#kernels", "#launches", "#launch h2", "#launch table", ".tensor h3"):
        expect(page.locator(place)).to_contain_text(name)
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
    expect(page.locator(".facts")).to_contain_text(f"8 µs of {clock} time, from 1 µsWhererank 3, stream 1")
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
    expect(page.locator("#left-out")).to_contain_text("7 of 10 dumped launches")
    expect(page.get_by_role("option", selected=True)).to_contain_text("0:99999")
    expect(page.locator(".tensor h3")).to_have_count(1)
    assert page.locator("body *").count() < 2000
    page.locator("#search").fill("KERNEL49 dumped stream 1")
    expect(page.locator("#matches")).to_have_text("10 of 100,000")
    page.get_by_role("option").nth(5).click()
    expect(page.locator("#launch")).to_contain_text("make the report with --launch 0:59999")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_tensors_are_drawn(tmp_path, report, visit):
    largest = np.finfo(np.float64).max
    arrays = {
        "2 NaN": np.full(2, np.nan, np.float16),
        "1 infinite": np.array([-largest, largest, np.inf]),
        "max 18446744073709551615": np.array([2**64 - 2, 2**64 - 1], np.uint64),
        "min 5, max 5": np.array(3 + 4j, np.complex64),
        "mean 0.5": np.array([True, False]),
        "max 448": np.array([1, 448], ml_dtypes.float8_e4m3fn),
    }
    write_capture(tmp_path / "a", [("kernel", array) for array in arrays.values()])
    report("a")
    page = visit(tmp_path / "report.html")
    for summary in arrays:
        expect(page.locator("figure").last).to_contain_text(summary)
        page.locator("#launches").press("ArrowDown")


def test_a_culprit_is_listed_even_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MAX_LISTED", 3)
    capture = write_capture(tmp_path / "a", [("k", np.ones(1))] * 9, culprits=["launch 0:8 (k) hung"])
    found = content.gather(capture._stored, Comparison(), [], 1, print, Losses())
    assert list(found.data["tensors"]) == ["0:8"]
    assert found.left_out[1].startswith("5 launches")


def test_one_bad_element_of_a_large_tensor_is_found_in_bounded_memory(tmp_path):
    array = np.zeros((2048, 8192), np.float32)
    clean = write_capture(tmp_path / "a", [("k", array)])
    array[2000, 130] = np.nan
    spoilt = write_capture(tmp_path / "b", [("k", array)])
    (unequal,) = SecondCapture(clean._stored, spoilt._stored, print).errors(clean.launches[0]._stored)
    tracemalloc.start()
    values = pictures.value_picture(spoilt.launches[0].args[0]._stored, "after")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    errors = pictures.error_map(unequal)
    assert peak < array.nbytes
    assert sum(values["histogram"]["counts"]) == array.size - 1
    for drawn in (values["map"], errors):
        assert np.argwhere(np.reshape(drawn["cells"], (64, 64)) == pictures.NAN).tolist() == [[2000 // 32, 130 // 128]]


@pytest.mark.parametrize(
    ("array", "tip", "bin_tip"),
    [
        (np.array([12345, 0, 1e6], np.float32), "[0]\nvalue 12345", "0 to 20833.3: 2"),
        (np.array([1.0000001, 1.0000001], np.float32), "[0]\nvalue 1.0000001", "1: 2"),
        (np.full(2, 2**63 + 1, np.uint64), "[0]\nvalue 9223372036854775809", "9223372036854775809: 2"),
        (np.repeat(np.array([12345, 0, 1e6], np.int32), 8192).reshape(3, -1), "\nmean 12345", "0 to 20833.3: 16,384"),
    ],
)
def test_tooltips_show_true_values(tmp_path, report, visit, array, tip, bin_tip):
    write_capture(tmp_path / "a", [("k", array)])
    report("a")
    figure = visit(tmp_path / "report.html").locator("figure").last
    assert look_at(figure.locator(".heat-map"), 0.1, 0.1)[1].endswith(tip)
    assert look_at(figure.locator(".histogram"), 0.01, 0.5)[1] == bin_tip


def test_a_launchs_gaps_are_shown(tmp_path, report, visit):
    capture = write_capture(tmp_path / "a", [("k", None)])
    report("a")
    (gap,) = capture.launches[0].gaps
    expect(visit(tmp_path / "report.html").locator(".facts")).to_contain_text(f"Gaps{gap.message}")


def command(*arguments):
    return CliRunner().invoke(_msdump, list(map(str, arguments)), catch_exceptions=False)


def words(text):
    return " ".join(text.split())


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


def test_the_cases_cover_every_verdict_and_cause():
    assert {case[0] for case in REPLAYS.values()} == set(get_args(Verdict))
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


def test_a_signature_given_afterwards_types_the_tensors(tmp_path, report, visit):
    write_capture(tmp_path / "a", [("k", np.ones(2, np.float32).view(np.uint8))])
    (tmp_path / "types.yaml").write_text("kernels: {k: {args: [{name: ones, dtype: float32, shape: [2]}]}}")
    report("a", "-c", "types.yaml")
    expect(visit(tmp_path / "report.html").locator(".tensor")).to_contain_text("aftermin 1, max 1, mean 1")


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
