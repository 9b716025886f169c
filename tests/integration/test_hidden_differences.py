"""Differences that lie outside the obvious pairs of tensors, and reproducers of launches with gaps."""

import subprocess

import pytest

import msdump
from msdump._export.reproducer import write_reproducer
from msdump._paths import sim_home
from support.evidence import SOURCE, Evidence, replay_with

LAUNCHES = """
    other = os.environ.get("OTHER")
    x = floats([1] * 99 + [3 if other == "view" else 1])
    device.launch_host("double_in_place", x, x + 64, 100)
    device.launch_host("double_unless_null", upload(words(floats([1]), 0 if other == "null" else floats([1]))), 2)
    x = floats([1] * 100)
    device.launch_host("store_last_address", upload(bytes(8)), x, x + 64, 100)
    device.launch_host("copy_twice", floats([1]), floats([0]), floats([0]))
    device.launch_host("double_table", upload(words(*[floats([1]) for _ in range(100)])), 0, 100)
    x = write(pool(1 << 20), array("f", [1]) * 2048)
    device.launch_host("twice", x, floats([0] * 4), 4)
    device.launch_host("double_table", upload(words(*[7] * 600, floats([1]))), 600, 1)
"""
CONFIG = """
dump: {max_guess: 4KiB}
kernels:
  double_in_place: {args: [&f {dtype: float32}, &view {dtype: float32, shape: [4]}]}
  store_last_address: {args: [{dtype: uint64}, {dtype: float32, shape: [100]}, *view]}
  copy_twice: {args: [*f, *f, {access: in}]}
"""
WHOLE = LAUNCHES[: LAUNCHES.index("    x = write(pool")]


@pytest.fixture(scope="module")
def evidence(shared_work):
    return Evidence(shared_work)


@pytest.fixture(scope="module")
def whole(evidence):
    return evidence.capture("whole", WHOLE, config=CONFIG)


@pytest.mark.parametrize(
    ("other", "status", "words"),
    [
        ("view", 1, "argument 0 differs at byte 396"),
        ("null", 1, "argument 0[1] is a tensor only in A"),
        ("nothing", 0, "No difference"),
    ],
)
def test_diff_sees_behind_views_and_lone_pointers_but_not_moved_addresses(evidence, whole, other, status, words):
    second = evidence.capture(other, WHOLE, config=CONFIG, env={"OTHER": other})
    assert words in evidence.work.msdump("diff", whole.path, second.path, status=status)


def test_diff_sees_behind_a_view_that_is_a_declared_input(evidence):
    body = WHOLE[: WHOLE.index('    device.launch_host("double_unless_null"')]
    config = "kernels: {double_in_place: {args: [{}, {access: in}]}}"
    first, second = (
        evidence.capture(f"input-{other}", body, config=config, env={"OTHER": other}) for other in ("nothing", "view")
    )
    assert "First difference" in evidence.work.msdump("diff", first.path, second.path, status=1)


def test_output_that_was_saved_as_an_input_is_unchecked(evidence, whole):
    later = evidence.work.write("later.yaml", "kernels: {copy_twice: {args: [{}, {}, {access: out}]}}")
    result = replay_with(msdump.Capture(whole.path, evidence.work.folder / later).launches[3], "HALF")
    assert result.verdict == "unchecked"
    assert "argument 2 was saved only before the launch" in result.reason


def test_long_list_of_mismatches_is_counted_not_printed(evidence, whole):
    report = evidence.work.msdump("replay", whole.path, 4, "--source", SOURCE, "-DSKIP=0", status=1)
    assert "and 80 more tensors with differences" in report
    assert "and 80 more findings of the kind unwritten-output" in report
    assert len(report.splitlines()) < 50


def test_reproducer_knows_gaps_and_stored_addresses(evidence, tmp_path):
    launches = evidence.capture("partial", LAUNCHES, config="dump: {max_guess: 4KiB}").launches
    home = sim_home()
    linking = [f"-L{home}/lib64", f"-Wl,-rpath,{home}/lib64", "-lascendcl"]
    cases = [(2, 0, "PASSED"), (5, 2, "only the first 4 KiB"), (6, 2, "addresses that were not followed")]
    for number, status, words in cases:
        folder = tmp_path / str(number)
        folder.mkdir()
        write_reproducer(launches[number]._stored, folder)
        compiler = ["c++", "-std=c++17", f"-I{home}/include"]
        if not list(tmp_path.glob("*.o")):
            fixed = [folder / f"{name}.cpp" for name in ("main", "device", "compare")]
            subprocess.run([*compiler, "-c", *fixed], cwd=tmp_path, check=True)
        program = folder / "reproducer"
        subprocess.run([*compiler, folder / "launch.cpp", *tmp_path.glob("*.o"), *linking, "-o", program], check=True)
        done = subprocess.run([program], capture_output=True, text=True, check=False)
        assert (done.returncode, words in done.stdout) == (status, True), done.stdout
