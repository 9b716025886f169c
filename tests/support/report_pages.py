"""For the report's tests: captures that are written by hand, and ways to look at a page."""

import struct

import numpy as np
import pytest
from click.testing import CliRunner

import msdump
from msdump import _format as fmt
from msdump._cli import _msdump
from msdump._store.fingerprints import fingerprint_of
from msdump._store.writer import CaptureWriter

NAN_COLOUR, FAULT_COLOUR, LARGEST_ERROR_COLOUR = (0xCC, 0x12, 0xA6), (0xD3, 0x22, 0x22), (0xA1, 0x12, 0x12)
WIDTHS = (1280, 375)
at_both_widths = pytest.mark.parametrize("width", WIDTHS)


def command(*arguments):
    """Runs msdump in this process, which saves starting Python."""
    return CliRunner().invoke(_msdump, list(map(str, arguments)), catch_exceptions=False)


def make_report(capture, *options):
    """Writes the page beside the capture, and returns its path."""
    page = capture.path.with_suffix(".html")
    result = command("report", capture.path, *options, "-o", page)
    assert result.exit_code == 0, result.output
    return page


def words(text):
    return " ".join(text.split())


def tensor(name, before, after=None, size_source="signature", **fields):
    """With no `after`, its outputs were not saved. The fields are those of an ArgRecord."""
    form = {"name": name, "dtype": before.dtype.name, "shape": list(before.shape), "size_source": size_source}
    return before, after, form | fields


def reads(name, array, **fields):
    return tensor(name, array, **{"access": "in", "access_source": "signature"} | fields)


def writes(name, array, **fields):
    return tensor(name, np.zeros_like(array), array, **{"access": "out"} | fields)


def launch(kernel, *tensors, **fields):
    """With no tensors it was only traced. The fields are those of a LaunchRecord, or `fingerprints=True`."""
    return kernel, tensors, fields


def process(launches, timings=(), **fields):
    return launches, timings, fields


def write_processes(root, *processes, **run):
    writer = CaptureWriter(root, "refuse")
    writer.write_run(fmt.RunRecord("0", "host", run.pop("command", ["app"]), "dump", 0, **{"exit_status": 0} | run))
    for pid, (launches, timings, fields) in enumerate(processes, 1):
        stored = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", pid, **fields))
        stored.append([_record(writer, number, *each[:2], **each[2]) for number, each in enumerate(launches)])
        stored.append_timings(timings)
    return msdump.Capture(root)


def write_launches(root, *launches, **run):
    return write_processes(root, process(launches), **run)


def write_capture(root, launches, name="z", simulated=True, timings=(), **run):
    """Each launch is a kernel's name and the array that it wrote, or None if it was only traced."""
    each = (
        launch(kernel, *([] if array is None else [writes(name, array)]), stream=number % 2)
        for number, (kernel, array) in enumerate(launches)
    )
    return write_processes(root, process(each, timings, rank=3, simulated=simulated), command=[name], **run)


def _record(writer, number, kernel, tensors, fingerprints=False, **fields):
    fields = {"time_ns": 1000 * number, "thread": 1, "device": 0, "stream": 0} | fields
    record = fmt.LaunchRecord(number, kernel, "api", 1, **fields)
    if not tensors:
        return record
    addresses = [(slot + 1) << 32 for slot in range(len(tensors))]
    data = struct.pack(f"<{len(addresses)}Q", *addresses)
    record.block, regions = fmt.ArgBlock(data, [fmt.Param(0, len(data))]), []
    for slot, (address, (*arrays, form)) in enumerate(zip(addresses, tensors, strict=True)):
        record.args.append(arg := fmt.ArgRecord("pointer", 8 * slot, 8, address, arrays[0].nbytes, **form))
        contents = [array.tobytes() for array in arrays if array is not None]
        if fingerprints:
            arg.before, arg.after, *_ = (*(fingerprint_of([each], arg.dtype) for each in contents), None)
        else:
            regions.append(fmt.Region(address, *map(writer.blobs.put_content, contents)))
    record.dump = None if fingerprints else fmt.Dump(regions)
    return record


def point_in(chart, across, down):
    box = chart.locator(".plot").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


_READ_PIXEL = """(canvas, [x, y]) => {
    const box = canvas.getBoundingClientRect();
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, Math.round(box.left - x), Math.round(box.top - y));
    return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}"""


def colour_at(chart, point):
    return pytest.approx(tuple(chart.locator(".chart > canvas").evaluate(_READ_PIXEL, list(point))), abs=3)


def look_at(chart, across, down):
    """The colour and the tooltip at a place in a chart."""
    chart.scroll_into_view_if_needed()
    point = point_in(chart, across, down)
    chart.page.mouse.move(*point)
    return colour_at(chart, point), chart.page.locator("#tip").inner_text()


def selected_colour(page):
    """Of the selected launch's bar in the timeline."""
    timeline = page.locator("#timeline")
    timeline.scroll_into_view_if_needed()
    box = timeline.locator(".cursor").bounding_box()
    return colour_at(timeline, (box["x"] + 1, box["y"] + 0.7 * box["height"]))


def canvas_texts(page):
    """Draws the charts again, and returns what they write."""
    return page.evaluate("""() => {
        const [texts, { prototype }] = [[], CanvasRenderingContext2D];
        const { fillText } = prototype;
        prototype.fillText = (text) => texts.push(text);
        dispatchEvent(new Event("themechange"));
        prototype.fillText = fillText;
        return texts;
    }""")


def css(node, name):
    """A colour of the node, as numbers."""
    text = node.evaluate("(node, name) => getComputedStyle(node)[name]", name)
    return tuple(map(int, text[text.index("(") + 1 : -1].split(",")[:3]))


def is_whole_on_screen(node):
    """Whether all of the node can be seen across: neither the screen nor a box around it cuts it."""
    return node.evaluate("""(node) => {
        const { left, right, width } = node.getBoundingClientRect();
        for (let outer = node.parentElement; outer; outer = outer.parentElement) {
            const box = outer.getBoundingClientRect();
            if (left < box.left - 0.5 || right > box.right + 0.5) return false;
        }
        return width > 0 && node.scrollWidth <= Math.ceil(width);
    }""")


def listed(page):
    """The ids of the rows in view."""
    return page.locator("#launches .id")


def row_of(page, launch_id):
    return page.get_by_role("option").filter(has=page.get_by_text(launch_id, exact=True))


def values_in(figure):
    return figure.locator(".elements td:not(:first-child)")
