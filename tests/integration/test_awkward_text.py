"""Line breaks in names, and paths that are not UTF-8."""

import os

import msgspec
import pytest

from msdump import _format as fmt
from msdump._cli.terminal import print_json
from msdump._store.writer import CaptureWriter

GBK = os.fsdecode("测试".encode("gbk"))
SPELLED = r"\xb2\xe2\xca\xd4"
FORGING = "add\nmsdump: forged"


@pytest.fixture
def forging(work):
    writer = CaptureWriter(work.folder / "capture", "refuse")
    process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1))
    process.append([fmt.LaunchRecord(number, FORGING, "api", 1, number, 1, 0, 0) for number in range(2)])
    work.write("other.yaml", "kernels: {other: {args: []}}")


def assert_shown_on_one_line(work):
    assert r"add\nmsdump: forged" in work.stdout + work.stderr
    assert not any(line.lstrip().startswith("msdump: forged") for line in (work.stdout + work.stderr).splitlines())


@pytest.mark.parametrize("command", ["ls capture", "stats capture", "show capture 0 -c other.yaml"])
def test_line_break_in_a_captured_name_is_shown(work, forging, command):
    work.msdump(*command.split())
    assert_shown_on_one_line(work)


@pytest.mark.parametrize("launches", [["0"], ["0", "1"]], ids=["error", "reports"])
def test_line_break_in_a_name_is_shown_in_the_reason_of_a_replay(work, forging, launches):
    work.msdump("replay", "capture", *launches, status=2)
    assert_shown_on_one_line(work)


def test_line_break_in_a_launched_name_is_shown_in_the_summary(work):
    # A symbol may hold any byte. This one is as long as the name that it replaces.
    source = work.kernel_source("kernel.cpp", "add_msdump__forged(GM_ADDR x) {}")
    work.msdump("sim", "cc", source, "-o", "kernel.o")
    image = work.folder / "kernel.o"
    image.write_bytes(image.read_bytes().replace(b"add_msdump__forged", FORGING.encode()))
    work.capture(f"Device().launch({FORGING!r}, 0)", "--mode=trace", env={"TOOLBOX": "kernel.o"})
    assert_shown_on_one_line(work)


def test_compiler_errors_keep_their_lines(work):
    source = work.kernel_source("kernel.cpp", "broken(GM_ADDR x) {\n first;\n second;\n}")
    work.msdump("sim", "cc", source, "-o", "kernel.o", status=2)
    assert [("first" in line, "second" in line) for line in work.stderr.splitlines()[1:3]] == [(1, 0), (0, 1)]


def test_bytes_of_a_path_are_spelled_in_messages(work, toolbox):
    work.msdump("ls", GBK, status=2)
    assert SPELLED in work.stderr
    (work.folder / f"{GBK}.o").write_bytes(toolbox.read_bytes())
    assert SPELLED in work.msdump("kernel", f"{GBK}.o")


def test_json_that_holds_such_a_path_suits_a_strict_parser(capsys):
    print_json({GBK: [GBK, "测试"]})
    assert msgspec.json.decode(capsys.readouterr().out) == {SPELLED: [SPELLED, "测试"]}
