import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.report_pages import WIDTHS, command
from support.workspace import Workspace

# Chromium's own interface, and a new frame for each page, would take a third of these tests' time. This list replaces
# Playwright's, so it also turns off the features that use the network.
UNUSED_FEATURES = (
    *("RenderDocument", "SpareRendererForSitePerProcess", "PaintHolding"),
    *("InitialWebUI", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIReloadButton"),
    *("MediaRouter", "DialMediaRouteProvider", "GlobalMediaControls", "OptimizationHints", "Translate"),
)
BROWSER_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--disable-smooth-scrolling", "--single-process", "--kiosk"),
    *("--js-flags=--single-threaded", f"--disable-features={','.join(UNUSED_FEATURES)}"),
]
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


@pytest.fixture(scope="package")
def tab():
    """All these tests share one page of one browser, since starting either costs more than a test."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def width():
    return WIDTHS[0]


@pytest.fixture
def visit(tab, width):
    """Opens a report. The test fails if the page logs anything, or asks for anything but itself."""
    messages, requests, opened = [], [], []
    listeners = {
        "console": lambda message: messages.append(message.text),
        "pageerror": lambda error: messages.append(error.stack),
        "request": lambda request: requests.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": width, "height": 720})
    tab.mouse.move(0, 0)

    def open_report(path, address="", scheme="light"):
        opened.append(path.as_uri())
        tab.emulate_media(color_scheme=scheme)
        # The same file would keep its state.
        if tab.url.startswith(opened[-1]):
            tab.goto("about:blank")
        tab.goto(opened[-1] + address)
        expect(tab.locator("#launch")).not_to_be_empty()
        return tab

    yield open_report
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (messages, [url.partition("#")[0] for url in requests]) == ([], opened)


@pytest.fixture(scope="package")
def crashed(tmp_path_factory, toolbox):
    """A real capture, in which `scale` receives a NaN and the next kernel crashes."""
    work = Workspace(tmp_path_factory.mktemp("crashed"), toolbox)
    work.capture(PROGRAM, "--profile", config=SIGNATURE)
    return work


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Runs the command in the test's folder, and returns what it said."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, output="report.html", status=0):
        result = command("report", *arguments, "-o", output)
        assert result.exit_code == status, result.output
        return result.stderr

    return run
