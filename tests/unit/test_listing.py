"""`ls`, completion and the terminal, on captures written by hand."""

import json
import os
import pty
import subprocess
import sys
import sysconfig

import pytest
from click.testing import CliRunner

import msdump
from msdump import _format as fmt
from msdump._cli import _msdump, ls
from msdump._store.losses import Losses
from msdump._store.writer import CaptureWriter
from msdump._units import format_duration
from support.workspace import MSDUMP

ADD = f"Add_{'0' * 32}_7"


def record(number, kernel, time, device=0, stream=16, **fields):
    return fmt.LaunchRecord(number, kernel, "aclrtLaunchKernel", 8, time, 1, device, stream, reason="why", **fields)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    writer = CaptureWriter(tmp_path_factory.mktemp("listing"), "refuse")
    writer.write_run(fmt.RunRecord("0", "host", [], "dump", 0, 0, culprits=["launch 1:1 (mul) failed"]))
    first = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1, simulated=True))
    first.append(
        [
            record(0, ADD, 10, tiling_key=7, dump=fmt.Dump([])),
            record(1, "mul", 30, stream=32, dump=fmt.Dump([]), error=507015),
            # Threads may record out of order.
            record(2, "$(touch x)\x1b[31m", 15),
        ]
    )
    first.append_timings([(1, 0, 2_500_000), (0, 0, 12_345)])
    second = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 2, rank=3))
    second.append([record(0, ADD, 20, device=1, tiling_key=2), record(1, "mul", 40, device=1)])
    second.append_timings([(0, 0, 900)])
    return writer.root


@pytest.fixture(scope="module")
def long_folder(tmp_path_factory):
    """Its last launch is damaged, so a command that reads so far says so."""
    writer = CaptureWriter(tmp_path_factory.mktemp("long"), "refuse")
    process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1))
    count = 2 * ls._BATCH + 10
    process.append([*(record(n, "common" if n else "rare", n) for n in range(count)), record(0, "damaged", count)])
    return writer.root


def invoke(*words):
    return CliRunner().invoke(_msdump, list(map(str, words)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "0:0 1:0 0:1 0:2 1:1"),
        ("--kernel Add", "0:0 1:0"),
        ("--kernel m* --kernel Add --device 1", "1:0 1:1"),
        ("--tiling-key 1-3,9", "1:0"),
        ("--rank 0", "0:0 0:1 0:2"),
        ("--rank 3,4", "1:0 1:1"),
        ("--stream 0x20", "0:1"),
        ("--process 1", "1:0 1:1"),
        ("--state dumped", "0:0 0:1"),
        ("--state traced", "1:0 0:2 1:1"),
        ("--state failed", "0:1 1:1"),
        ("--kernel absent", ""),
        ("-r -n 2", "1:1 0:2"),
        ("--kernel mul -n 1", "0:1"),
        ("--sort time", "0:1 0:0 1:0 0:2 1:1"),
        ("--sort time -r", "1:0 0:0 0:1 0:2 1:1"),
        ("--sort time -n 2", "0:1 0:0"),
        ("--sort time -r -n 2", "1:0 0:0"),
        ("--sort launch", "0:0 0:1 0:2 1:0 1:1"),
        ("--sort kernel", "0:2 0:0 1:0 0:1 1:1"),
        ("--sort tiling-key --state traced", "1:0 0:2 1:1"),
    ],
)
def test_filters_and_orders(folder, flags, expected, monkeypatch):
    monkeypatch.setattr(ls, "_BATCH", 2)
    table = invoke("ls", folder, *flags.split()).stdout.splitlines()
    assert [line.split()[0] for line in table[1:]] == expected.split()
    launches = json.loads(invoke("ls", folder, "--json", *flags.split()).stdout)["launches"]
    assert [launch["id"] for launch in launches] == expected.split()


def test_the_order_is_that_of_the_python_api(folder):
    capture = msdump.Capture(folder)
    assert list(capture.launches) == capture.launches[:]


def test_simulated_times_are_labelled(folder):
    header, simulated, real, *_ = invoke("ls", folder).stdout.splitlines()
    assert header.split()[-2:] == ["TIME", "STATE"]
    assert "12.3 µs (CPU)" in simulated
    assert "900 ns  " in real
    assert "time       2.5 ms (CPU)\n" in invoke("show", folder, "0:1").stdout
    facts = [json.loads(invoke("show", folder, launch, "--json").stdout) for launch in ("0:0", "1:0", "1:1")]
    assert [(each["duration_ns"], each["clock"]) for each in facts] == [(12345, "cpu"), (900, "device"), (None, None)]


@pytest.mark.parametrize(
    ("ns", "text"), [(0, "0 ns"), (999.4, "999 ns"), (999_700, "1 ms"), (1.234e9, "1.23 s"), (7.2e12, "7200 s")]
)
def test_durations(ns, text):
    assert format_duration(ns) == text


def test_a_capture_without_times(long_folder):
    result = invoke("ls", long_folder, "-n", 1)
    assert (result.exit_code, result.stdout.split()[:6]) == (
        0,
        ["LAUNCH", "KERNEL", "BLOCKS", "DEVICE", "RANK", "STATE"],
    )
    assert "run --profile" in invoke("ls", long_folder, "--sort", "time").stderr


def test_rows_are_printed_before_the_rest_is_read(long_folder, monkeypatch):
    monkeypatch.setattr(Losses, "add", lambda *_, **__: sys.exit(99))
    result = invoke("ls", long_folder, "--kernel", "rare")
    assert "0:0     rare" in result.stdout
    assert result.exit_code == 99


def test_a_reader_that_leaves_ends_the_listing_quietly(long_folder):
    with subprocess.Popen([*MSDUMP, "ls", long_folder], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout.readline().startswith(b"LAUNCH")
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_csv_has_unix_line_ends_and_ends_quietly_with_no_reader(folder):
    assert b"\r" not in invoke("stats", folder, "--csv").stdout_bytes
    reading, writing = os.pipe()
    os.close(reading)
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with os.fdopen(writing, "wb") as pipe:
        result = subprocess.run([*MSDUMP, "stats", folder, "--csv"], env=buffered, stdout=pipe, stderr=subprocess.PIPE)
    assert (result.stderr, result.returncode) == (b"", 141)


def test_a_locale_without_the_micro_sign(folder):
    env = os.environ | {"PYTHONIOENCODING": "gbk"}
    assert b"12.3 \\xb5s" in subprocess.run([*MSDUMP, "ls", folder], env=env, capture_output=True, check=True).stdout


@pytest.mark.parametrize(("no_color", "has_escapes"), [("", True), ("1", False)])
def test_no_color_on_a_terminal(folder, no_color, has_escapes):
    for command in (["ls", folder], ["show", folder, "0:2"]):
        screen, terminal = pty.openpty()
        env = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
        subprocess.run([*MSDUMP, *command], stdout=terminal, stderr=terminal, env=env, check=True)
        os.write(terminal, b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += os.read(screen, 1 << 16)
        os.close(screen)
        os.close(terminal)
        assert (b"\x1b" in shown) == has_escapes


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("show $1 ''", "0:0 0:1 0:2 1:0 1:1"),
        ("show $1 1 :", "0 1"),
        ("replay $1 0 : 0 0 : 2", "2"),
        ("ls $1 --kernel ''", f"Add {ADD} mul"),
        ("ls $1 --kernel = m", "mul"),
        ("show absent ''", ""),
    ],
)
def test_completion_in_bash(folder, words, expected):
    """The words are split as bash splits them."""
    script = f"""
        set -e
        eval "$2"
        COMP_WORDS=(msdump {words})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _msdump_completion "$3/msdump"
        echo "${{COMPREPLY[*]}}"
    """
    command = ["bash", "-c", script, "bash", folder, invoke("completion", "bash").stdout, sysconfig.get_path("scripts")]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (result.stdout.strip(), result.stderr) == (expected, "")


def test_zsh_keeps_the_option_before_an_equals_sign(folder):
    env = {"_MSDUMP_COMPLETE": "zsh_complete", "COMP_WORDS": f"msdump ls {folder} --kernel=m", "COMP_CWORD": "3"}
    answer = subprocess.run(MSDUMP, env=os.environ | env, capture_output=True, text=True, check=True).stdout
    assert answer.split() == ["plain", "--kernel=mul", "_"]
