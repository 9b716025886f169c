"""--max-bytes limits what launches add to the capture, and guesses do not use it up."""

import subprocess
import sys

import pytest

import msdump
from msdump._format import ArgRecord
from msdump._snapshot.pool_guesses import TensorStarts


def test_large_cache_that_is_mostly_zeros_or_stored_already_is_dumped(work):
    script = """
        device, size = Device(), 256 << 20
        cache = malloc(size)
        fetch("aclrtMemset", cache, size, 0, size)
        for _ in range(3):
            device.launch_host("double_in_place", write(cache, array("f", [3])), 1)
            ok(device.sync())
        device.launch_host("double_in_place", upload(os.urandom(24 << 20)), 1)
        device.launch_host("double_in_place", floats([1]), 1)
    """
    capture = work.capture(script, "--max-bytes=40MiB")
    *steps, too_new, small = capture.launches
    assert [(launch.gaps, launch.args[0].nbytes) for launch in steps] == [([], 256 << 20)] * 3
    assert [moment().view("f4")[0] for moment in (steps[2].args[0].before, steps[2].args[0].after)] == [3, 6]
    assert (too_new.dumped, "max-bytes" in too_new.reason, small.dumped) == (False, True, True)
    # Zeros, and the first chunk before and after. The refused launch left nothing behind.
    assert "(24 MiB stored)" in work.stderr
    work.msdump("check", "capture")


def test_outputs_that_add_too_much_leave_the_inputs(work):
    script = """
        device, size = Device(), 24 << 20
        out = upload(bytes(size))
        ramp = upload(array("i", range(1 << 30, (1 << 30) + size // 4)))
        device.launch_host("add", ramp, ramp, out, size // 4)
    """
    (launch,) = work.capture(script, "--max-bytes=48MiB").launches
    assert (launch.dumped, launch.reason) == (True, "its outputs do not fit in --max-bytes")
    assert "--max-bytes 96MiB" in work.stderr


def test_guesses_in_a_pool_leave_room_for_every_small_launch(work):
    script = """
        device, size = Device(), 32 << 10
        pool = fetch("aclrtMallocAlign32", OUT, 256 << 20, 0)
        for step in range(300):
            x, y, z = (pool + (3 * step + n) * size for n in range(3))
            write(x, array("f", [step]) * (size // 2))
            device.launch_host("add", x, y, z, size // 4)
    """
    launches = list(work.capture(script, "--max-bytes=160MiB").launches)
    assert all(launch.dumped and launch.reason is None for launch in launches)
    assert [launches[0].args[2].nbytes, launches[-1].args[2].nbytes] == [16 << 20, 36 << 10]
    assert {gap.code for gap in launches[-1].gaps} == {"cut"}
    assert msdump.replay(launches[-1]).verdict == "identical"
    assert "even fewer bytes of such tensors were saved" in work.stderr


def test_default_budget_holds_2000_small_launches_in_a_pool(work):
    script = """
        device, size = Device(), 32 << 10
        pool = fetch("aclrtMallocAlign32", OUT, 256 << 20, 0)
        for step in range(2000):
            x, y, z = (pool + (3 * step + n) * size for n in range(3))
            write(x, os.urandom(2 * size))
            device.launch_host("add", x, y, z, size // 4)
    """
    assert [launch.dumped and launch.reason for launch in work.capture(script).launches] == [None] * 2000


def test_guess_is_short_only_where_the_launchs_own_tensors_agree(work):
    script = """
        device, x = Device(), fetch("aclrtMallocAlign32", OUT, 256 << 20, 0)
        for step in range(8):
            write(x, os.urandom(1 << 20))
            device.launch_host("add", x, x + 512, x + 2048, 1)
    """
    *_, uneven = work.capture(script, "--max-bytes=64MiB").launches
    assert [arg.nbytes for arg in uneven.args[:3]] == [64 << 10] * 3


def test_start_of_a_freed_block_leaves_no_tensor_without_bytes():
    def guess_at(address):
        return ArgRecord("pointer", 0, 8, address, 16 << 20, "allocation", cut=True)

    starts, tensors = TensorStarts(), [guess_at(4096 + 512 * number) for number in range(3)]
    starts.note([guess_at(4096 + 256)])
    starts.note(tensors)
    starts.shorten(tensors)
    assert min(tensor.data_size for tensor in tensors) > 512


def test_short_guess_reaches_to_the_next_tensor_if_it_recurs_or_sizes_agree(work):
    script = """
        device, size = Device(), 1 << 20
        x = fetch("aclrtMallocAlign32", OUT, 256 << 20, 0)
        for step in range(8):
            write(x, os.urandom(size))
            device.launch_host("add", x, x + size, x + 3 * size, size // 4)
        device.launch_host("add", x + 100 * size, x + 101 * size, x + 102 * size, size // 4)
    """
    *_, recurring, evenly_spaced = work.capture(script, "--max-bytes=128MiB").launches
    assert [arg.nbytes >> 20 for arg in recurring.args[:3]] == [1, 2, 2]
    assert [arg.nbytes >> 20 for arg in evenly_spaced.args[:3]] == [1, 1, 1]


@pytest.mark.parametrize(
    ("flags", "repeats", "has_late_kernel"),
    [([], 2, True), (["--max-bytes=1MiB"], 5, False), (["--count=99"], 5, False), (["--kernel=*"], 5, False)],
    ids=["default", "max-bytes", "count", "kernel"],
)
def test_repeats_take_half_of_the_default_budget(work, flags, repeats, has_late_kernel):
    """Each launch stores 130 KiB and needs twice that at first, of a default budget that is lowered to 1 MiB."""
    script = """
        device = Device()
        for kernel in ["nothing"] * 12 + ["double_in_place"]:
            device.launch_host(kernel, upload(os.urandom(130 << 10)), 0)
        ok(device.sync())
    """
    front = "from msdump._config import settings; settings.DEFAULT_BUDGET = 1 << 20; import msdump._cli as c; c.main()"
    command = [sys.executable, "-c", front, "run", "--sim", "-o", "capture", *flags, "--", *work.script(script)]
    result = subprocess.run(command, cwd=work.folder, env=work.env, capture_output=True, text=True, check=True)
    first, *others, late = (launch.dumped for launch in msdump.Capture(work.folder / "capture").launches)
    assert (first, sum(others), late) == (True, repeats, has_late_kernel)
    assert ("half of the default --max-bytes" in result.stderr) == (not flags)
