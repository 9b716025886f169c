"""What is saved, and which launches are."""

import json
import os
import stat
import struct
import subprocess
import sys
import time

import numpy as np
import pytest

import msdump
from support.captures import packed_bytes, read_blob
from support.workspace import warm_msdump

MIXED = """
    device = Device()
    for number in range(6):
        device.launch("double_in_place" if number % 2 else "nothing", floats([number]), 1)
    ok(device.sync())
"""


def dumped_numbers(capture):
    return [number for number, launch in enumerate(capture.launches) if launch.dumped]


def test_size_is_what_the_program_asked_for_and_is_marked_as_a_guess(work):
    (launch,) = work.capture('Device().launch("nothing", upload(bytes(range(100))) + 7, 5, b"abc")').launches
    tensor, word, short = launch.args
    assert (tensor.kind, tensor.size_source, tensor.dtype) == ("pointer", "allocation", None)
    assert tensor.before().tolist() == list(range(7, 100))
    assert [(arg.kind, arg.raw) for arg in (word, short)] == [("value", struct.pack("<Q", 5)), ("value", b"abc")]


def test_signature_sizes_names_and_overrules(work):
    config = """
        kernels:
          "sc*":
            args:
              - {name: x, dtype: float32, shape: [n], access: in}
              - {name: z, dtype: float32, shape: [1, n], access: out}
              - {name: n, dtype: int32, shape: [2], role: tiling}
              - {name: lookalike, kind: value, dtype: uint64}
              - {name: absent, dtype: float16}
    """
    script = """
        device, pool = Device(), floats(range(1000))
        device.launch("scale", pool + 40, pool + 400, Payload(struct.pack("<ii", 3, 2)), pool, 0)
    """
    (launch,) = work.capture(script, config=config).launches
    x, z, _, lookalike, absent = launch.args
    assert (x.before().tolist(), x.after(), x.size_source) == ([10, 11, 12], None, "signature")
    assert (z.before().tolist(), z.after().tolist()) == ([[100, 101, 102]], [[20, 22, 24]])
    assert (lookalike.kind, absent.kind, absent.before()) == ("value", "pointer", None)
    assert (launch.tiling.fields, launch.tiling.source) == ({"n": [3, 2]}, "signature")
    assert msdump.replay(launch).verdict == "identical"


def test_signature_that_does_not_fit_is_a_warning_and_the_launch_is_still_dumped(work):
    config = "kernels: {nothing: {args: [{name: x, dtype: float32, shape: [3]}]}}"
    (launch,) = work.capture('Device().launch("nothing", floats([1, 2]))', config=config).launches
    assert "x is declared as 12 bytes, but its allocation ends after 8" in work.stderr
    assert launch.args[0].before().view("f4").tolist() == [1, 2]


def test_attributes_binary_and_sidecar_are_saved(work, toolbox):
    (work.folder / "k.o").write_bytes(toolbox.read_bytes())
    work.write("k.json", '{"note": "mine"}')
    script = """
        device = Device()
        os.remove("k.o")
        os.remove("k.json")
        device.launch("double_in_place", floats([1]), 1, attributes=[{"id": 1, "value": 0x7701}, {"id": 7, "value": 9}])
    """
    capture = work.capture(script, env={"TOOLBOX": "k.o"})
    assert capture.launches[0].attributes == {"schem_mode": 1, "timeout": 9}
    # Read as docs/reference/capture-format.md says, without msdump.
    binary = json.loads((capture.path / "processes/0/launches.jsonl").read_text())["dump"]["binary"]
    image, sidecar = (
        b"".join(read_blob(capture.path, name) for name in binary[part]["blobs"]) for part in ("image", "sidecar")
    )
    assert (binary["name"], image, sidecar) == ("k.o", toolbox.read_bytes(), b'{"note": "mine"}')
    assert msdump.replay(capture.launches[0]).verdict == "identical"


@pytest.mark.parametrize(
    "load",
    [
        "acl.rt.binary_load_from_data(address_of(image), len(image), [{'type': 1, 'value': 1}])",
        "acl.rt.binary_load(acl.rt.create_binary(address_of(image), len(image)))",
    ],
    ids=["from_data", "descriptor"],
)
def test_binary_from_memory_and_arguments_in_device_memory(work, load):
    script = f"""
        device = Device()
        ok(acl.rt.binary_unload(device.binary))
        image = bytearray(open(os.environ["TOOLBOX"], "rb").read())
        device.binary = ok({load})
        block = upload(struct.pack("<Qq", floats([3, 4]), 2))
        ok(acl.rt.launch_kernel(device.function("double_in_place"), 1, block, 16, device.stream))
    """
    (launch,) = work.capture(script).launches
    assert (launch.api, launch.kernel) == ("aclrtLaunchKernel", "double_in_place")
    assert launch.arg_block == launch.args[0].raw + struct.pack("<q", 2)
    result = msdump.replay(launch)
    assert (result.verdict, result.after(0).view("f4").tolist()) == ("identical", [6, 8])


@pytest.mark.parametrize("flags", [(), ("--wait",)])
def test_inputs_are_what_earlier_launches_on_the_stream_have_left(work, flags):
    script = """
        device, x = Device(), floats([1] * 2000)
        for _ in range(20):
            device.launch("double_in_place", x, 2000)
        device.launch("nothing", x)
    """
    launch = work.capture(script, "--kernel=nothing", *flags).launches[-1]
    assert set(launch.args[0].before().view("f4").tolist()) == {2**20}


def test_freed_memory_is_no_longer_a_tensor(work):
    script = """
        device, kept, freed = Device(), floats([1]), floats([2])
        ok(acl.rt.free(freed))
        print(acl.rt.free(kept + 1))
        device.launch("nothing", kept, freed)
    """
    (launch,) = work.capture(script).launches
    assert work.stdout == "107000\n"
    assert [arg.kind for arg in launch.args] == ["pointer", "value"]


@pytest.mark.parametrize(
    ("flags", "config", "expected"),
    [
        ([], None, [0, 1, 2, 3, 4, 5]),
        (["--mode=trace"], None, []),
        (["--kernel=double_*", "--skip=1", "--count=1"], None, [3]),
        ([], "select: {exclude: double_*, count: 2, devices: 0, ranks: 0}", [0, 2]),
        (["--kernel=nothing", "--count=1"], "select: {kernels: [double_*], count: 5, skip: 1}", [2]),
        ([], "select: {devices: [1]}", []),
        ([], "select: {ranks: [1]}", []),
        ([], "select: {tiling_keys: 0-9}", []),
    ],
)
@pytest.mark.parametrize("waits", [False, True])
def test_selection(work, flags, config, expected, waits):
    capture = work.capture(MIXED, *flags, *["--wait"] * (waits and "--mode=trace" not in flags), config=config)
    assert len(capture.launches) == 6
    assert dumped_numbers(capture) == expected
    waited = {number for number, launch in enumerate(capture.launches) if launch.synchronized}
    assert waited == set(expected) if waits else waited <= set(expected)
    assert f"saw 6 launches in 1 process, dumped {len(expected)}" in work.stderr


def test_filter_that_matches_nothing_lists_what_was_seen(work):
    work.capture(MIXED, "--kernel=typo", env={"RANK": "3"})
    for text in ("matched nothing", "double_in_place: 3 seen", "devices: 0", "ranks: 3"):
        assert text in work.stderr


def test_refused_launch_gets_no_number_and_uses_no_count(work):
    script = """
        device = Device()
        handle = device.handle("nothing", 0)
        print(acl.rt.launch_kernel_with_config(device.function("nothing"), 0, device.stream, [], handle, 0))
        device.launch("double_in_place", floats([1]), 1)
    """
    (launch,) = work.capture(script, "--count=1").launches
    assert (work.stdout, launch.id, launch.dumped) == ("100000\n", "0:0", True)


def test_launch_that_does_not_fit_is_traced_and_the_advice_works(work):
    script = """
        device = Device()
        device.launch("double_in_place", upload(os.urandom(3 << 20)), 1)
        device.launch("double_in_place", floats([1]), 1)
    """
    capture = work.capture(script, "--max-bytes=1MiB")
    assert dumped_numbers(capture) == [1]
    advice = work.stderr.split("rerun with: ")[1].splitlines()[0].split()
    with pytest.raises(msdump.MsdumpError, match="max-bytes"):
        msdump.replay(capture.launches[0])
    assert work.capture(script, *advice).launches[0].dumped


def test_no_outputs(work):
    (launch,) = work.capture('Device().launch("double_in_place", floats([1]), 1)', "--no-outputs").launches
    assert (launch.dumped, launch.args[0].after()) == (True, None)
    result = msdump.replay(launch)
    assert (result.verdict, result.after(0).view("f4").tolist()) == ("unchecked", [2])
    work.msdump("replay", "capture", status=2)


def test_unchanged_tensor_is_stored_once(work, toolbox):
    script = """
        device, weights = Device(), upload(os.urandom(100_000))
        for _ in range(10):
            device.launch("nothing", weights)
    """
    assert packed_bytes(work.capture(script).path) == 100_000 + toolbox.stat().st_size


def test_large_tensor_streams_through_bounded_memory(work):
    size = (400 << 20) + 5
    script = f"""
        device, tensor = Device(), malloc({size})
        write(tensor, b"\\x10")
        write(tensor + {size} - 1, b"\\x20")
        device.launch("mark_ends", tensor, {size})
    """
    # Reports the peak of msdump's own process; the simulated device's memory is in its children.
    measured = (
        "import atexit, re; from msdump._cli import main;"
        "atexit.register(lambda: print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])); main()"
    )
    for command in (
        ["run", "--sim", "-o", "capture", "--", *work.script(script)],
        ["show", "capture", "0"],
        ["replay", "capture"],
    ):
        output = subprocess.check_output([sys.executable, "-c", measured, *command], cwd=work.folder, env=work.env)
        assert int(output.split()[-1]) < 150 << 10
    after = msdump.Capture(work.folder / "capture").launches[0].args[0].after()
    assert (after.size, after[0], after[-1]) == (size, 0x11, 0x22)


@pytest.mark.parametrize("umask", [0o000, 0o077])
def test_capture_is_private_whatever_the_umask(work, umask):
    capture = work.capture('Device().launch("nothing", floats([1]))', umask=umask)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in [capture.path, *capture.path.rglob("*")]}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_existing_capture_is_refused_appended_to_or_replaced(work):
    command = work.script('Device().launch("double_in_place", floats([1]), 1)')
    run = ("run", "--sim", "-o", "capture")
    work.msdump(*run, "--", *command)
    notes = work.write("capture/notes.txt", "mine")
    work.msdump(*run, "--", *command, status=2)
    assert "--overwrite" in work.stderr
    work.msdump(*run, "--append", "--", *command)
    assert [launch.id for launch in msdump.Capture(work.folder / "capture").launches] == ["0:0", "1:0"]
    work.msdump("show", "capture", "0", status=2)
    assert "PROCESS:NUMBER" in work.stderr
    work.msdump(*run, "--overwrite", "--", *command)
    assert len(msdump.Capture(work.folder / "capture").launches) == 1
    assert notes.exists()

    precious = work.write("other/blobs/precious", "mine")
    work.msdump("run", "-o", "other", "--overwrite", "--", "true", status=2)
    assert precious.exists()


@pytest.mark.parametrize("flags", [(), ("--wait",)])
def test_capture_can_be_read_while_it_is_written(work, flags):
    script = """
        Device().launch("double_in_place", floats([21]), 1)
        print(flush=True)
        input()
    """
    command = warm_msdump("run", "--sim", "-o", "capture", *flags, "--", *work.script(script))
    with subprocess.Popen(command, cwd=work.folder, env=work.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        while not (flags or any(each.reason is None for each in msdump.Capture(work.folder / "capture").launches)):
            time.sleep(0.05)
        after = msdump.Capture(work.folder / "capture").launches[0].args[0].after()
        run.communicate(os.linesep.encode())
    np.testing.assert_array_equal(after.view("f4"), [42])


def test_signature_that_matches_no_kernel_is_named(work):
    work.capture('Device().launch("nothing", 0)', config="kernels: {nothng: {args: [{name: x}]}}")
    assert "the signature 'nothng' matches none" in work.stderr
