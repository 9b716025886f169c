import shutil
import struct
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

import msdump
from msdump import _format as fmt
from msdump._cli import _msdump
from msdump._report import content, pictures
from msdump._report.comparisons import Comparison, SavedReplay, SecondCapture
from msdump._store.losses import Losses
from msdump._store.writer import CaptureWriter

NAN_COLOUR, LARGEST_ERROR_COLOUR = (0xE5, 0x00, 0x4C), (0x7A, 0x0C, 0x0C)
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


def write_capture(root, launches, name="z", simulated=True, timings=(), culprits=()):
    """Each launch is a kernel's name and the array that it wrote, or None if it was only traced."""
    writer = CaptureWriter(root, "refuse")
    writer.write_run(fmt.RunRecord("0", "host", [name], "dump", 0, 0, culprits=list(culprits)))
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
    box = chart.locator(".u-over").bounding_box()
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
    colour = chart.locator(".u-wrap canvas").evaluate(read_pixel, list(point))
    return pytest.approx(tuple(colour), abs=3), chart.page.locator("#tip").inner_text()


def test_culprit_is_on_top_and_a_click_shows_a_launchs_tensors(crashed, visit):
    crashed.msdump("report", "capture", "-o", "report.html", umask=0)
    assert (crashed.folder / "report.html").stat().st_mode & 0o777 == 0o600
    assert "Leon Sorokin\n* All rights reserved. (MIT Licensed)" in (crashed.folder / "report.html").read_text()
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
    assert look_at(output.locator(".histogram"), 47.5 / 48, 0.5) == ((0x3D, 0x74, 0xC5), "91.1 to 93: 1")


def test_errors_of_a_replay_are_shown_where_they_lie(crashed, tmp_path, report, visit):
    crashed.write("model.py", "def scale(x, z, sizes):\n    z[:] = x * 3\n    z[3, 2] += 5\n")
    crashed.msdump("replay", "capture", "0", "--model", "model.py:scale", "--save", "saved", status=1)
    report(crashed.folder / "capture", "--replay", crashed.folder / "saved")
    page = visit(tmp_path / "report.html")
    expect(page.locator("#comparison")).to_contain_text("first at [3, 2]: 78 here, 83 in the replay")
    page.locator("#comparison a").click()
    errors = page.locator(".errors .heat-map")
    assert look_at(errors, 2.5 / 8, 3.5 / 4) == (LARGEST_ERROR_COLOUR, "[3, 2]\nlargest error about 5")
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
    assert found == (LARGEST_ERROR_COLOUR, "[1, 0, 3]\nlargest error about 9")


def test_hostile_names_stay_text(tmp_path, report, visit):
    name = '</script><img src=x onerror="console.error(1)"><!--{{7*7}}\'&amp;'
    write_capture(tmp_path / "<img>", [(name, np.ones(4))], name, culprits=[f"launch 0:0 ({name}) hung"])
    report("<img>")
    page = visit(tmp_path / "report.html")
    expect(page.locator("header")).to_contain_text("<img>")
    for place in ("#culprits", "#kernels", "#launches", "#launch h2", "#launch table", ".tensor h3"):
        expect(page.locator(place)).to_contain_text(name)
    assert name in look_at(page.locator("#timeline"), 0.01, 0.5)[1]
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
    found = content.gather(capture, Comparison(), [], 1, print, Losses())
    assert list(found.data["tensors"]) == ["0:8"]
    assert found.left_out[1].startswith("5 launches")


def test_one_bad_element_of_a_large_tensor_is_found_in_bounded_memory(tmp_path):
    array = np.zeros((2048, 8192), np.float32)
    clean = write_capture(tmp_path / "a", [("k", array)])
    array[2000, 130] = np.nan
    spoilt = write_capture(tmp_path / "b", [("k", array)])
    (versions,) = SecondCapture(clean, spoilt, print).versions(clean.launches[0])
    tracemalloc.start()
    values = pictures.value_picture(spoilt.launches[0].args[0], "after")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    errors = pictures.error_map(versions.arg, versions.nbytes, versions.ours(), versions.theirs())
    assert peak < array.nbytes
    assert sum(values["histogram"]["counts"]) == array.size - 1
    for drawn in (values["map"], errors):
        assert np.argwhere(np.reshape(drawn["cells"], (64, 64)) == pictures.NAN).tolist() == [[2000 // 32, 130 // 128]]


def test_saved_replays_of_8_bit_floats_are_read_and_strangers_refused(tmp_path):
    capture = write_capture(tmp_path / "a", [("k", np.array([1, 2], ml_dtypes.float8_e5m2))])
    (folder := tmp_path / "saved" / "0-0-1").mkdir(parents=True)
    np.save(folder / "arg0.npy", np.array([1, 4], ml_dtypes.float8_e5m2))
    assert "first at [1]: 2 here, 4 in the replay" in SavedReplay(capture, folder, print).differences["0:0"]
    with pytest.raises(msdump.MsdumpError, match="holds a sweep"):
        SavedReplay(capture, folder.parent, print)
    np.save(folder / "arg0.npy", np.ones(3))
    with pytest.raises(msdump.MsdumpError, match="holds 24 bytes, but z of launch 0:0 has 2"):
        SavedReplay(capture, folder, print)


def test_a_replay_within_tolerance_is_close_and_no_difference(tmp_path):
    capture = write_capture(tmp_path / "a", [("k", np.ones(2))])
    (folder := tmp_path / "0-0").mkdir()
    np.save(folder / "arg0.npy", [1, 1 + 1e-12])
    replay = SavedReplay(capture, tmp_path, print)
    assert (replay.differences, replay.summary.split(": ")[-1]) == ({}, "1 close.")
    (each,) = replay.versions(capture.launches[0])
    drawn = pictures.error_map(each.arg, each.nbytes, each.ours(), each.theirs())
    assert drawn["cells"] == [pictures.BLANK, pictures.CLOSE]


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
    next((tmp_path / "a" / fmt.BLOBS).glob("*/*")).write_bytes(b"damaged")
    assert "is damaged" in report("a", "--launch", "0:0", status=2)
    assert (notes.read_text(), (tmp_path / "report.html").read_bytes()) == ("mine", written)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "notes.html", "report.html"]
