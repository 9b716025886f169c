"""A large launch runs on several threads only if that changes nothing, which the plain path shows."""

import subprocess
from dataclasses import astuple

import pytest

import msdump
from msdump._build.compiler import compile_kernel
from msdump._sim_environment import with_simulated_runtime
from support.workspace import KERNELS

SOURCE = KERNELS / "large_launch.cpp"
PARALLEL = "on 3 threads"
SHARED = "a block writes device memory that another block uses"
DIRECT = "a block accesses device memory directly"
# In the order of the kernel's enum, each with how its blocks run.
HABITS = {
    "none": PARALLEL,
    "reads_constant": PARALLEL,
    "own_atomics": PARALLEL,
    "padded_copies": PARALLEL,
    "warnings": PARALLEL,
    "stale_local": PARALLEL,
    "shared_atomics": SHARED,
    "reads_earlier_block": SHARED,
    "reads_later_block": SHARED,
    "writes_same_bytes": SHARED,
    "raw_write": DIRECT,
    "raw_read_of_output": DIRECT,
    "branches_on_data": "a block uses UB",
    "barrier": "SyncAll",
    "static": "global or static variable",
    "prints": "a block prints",
    "moves_workspace": "system workspace",
    "short_rows": "so short that threads would not be faster",
    "fault": "a block fails",
    "crash": "crashes",
}
ENDLESS = len(HABITS)
FAST = {"MSDUMP_SIM_THREADS": "3", "MSDUMP_SIM_EXPLAIN": "1", "MSDUMP_SIM_PLAIN": "0"}
PLAIN = FAST | {"MSDUMP_SIM_PLAIN": "1"}

SCRIPT = """
    import hashlib, sys
    device = Device()
    count = 4 * 4096
    x, apart, y = floats(range(count)), malloc(1 << 17), malloc(4 * count)
    for habit in map(int, sys.argv[1:]):
        write(y, bytes(4 * count))
        handle = device.handle("large", x, y, habit)
        ok(acl.rt.launch_kernel_with_config(device.function("large"), 4, device.stream, [], handle, 0))
        status = device.sync()
        digest = hashlib.sha256(array("f", read_floats(y, count))).hexdigest()
        print(status, status and acl.get_recent_err_msg(), digest, end="\\f", flush=True)
"""


def run(work, binary, variables, habits):
    environment = with_simulated_runtime(work.env) | variables | {"TOOLBOX": str(binary)}
    command = [*work.script(SCRIPT), *map(str, habits)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return result.stdout.split("\f"), result.stderr.splitlines()


@pytest.fixture(scope="module")
def binary(shared_work):
    compile_kernel(SOURCE, shared_work.folder / "large.o")
    return shared_work.folder / "large.o"


@pytest.fixture(scope="module")
def runs(shared_work, binary):
    return [run(shared_work, binary, variables, range(len(HABITS))) for variables in (FAST, PLAIN)]


@pytest.fixture(scope="module")
def launch(shared_work, binary):
    command = [*shared_work.script(SCRIPT), "0"]
    return shared_work.run(*command, flags=["--sim"], env={"TOOLBOX": str(binary)}).launches[0]


def replay(monkeypatch, variables, launch, habit, **options):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return msdump.replay(launch, changes={2: habit}, **options)


@pytest.mark.parametrize(("number", "habit"), list(enumerate(HABITS)))
def test_outcome_equals_the_plain_path(runs, number, habit):
    (outcomes, explanations), (plain_outcomes, plain_explanations) = runs
    assert HABITS[habit] in explanations[number]
    assert plain_explanations == []
    assert outcomes[number] == plain_outcomes[number]
    assert outcomes[number].startswith("507035") == (habit in ("fault", "crash"))


@pytest.mark.parametrize(
    ("habit", "kinds"),
    [
        ("warnings", ["dropped-tail", "out-of-bounds-read"]),
        ("stale_local", ["uninitialized-local"]),
        ("fault", ["dropped-tail", "out-of-bounds-read", "out-of-bounds-write"]),
    ],
)
def test_findings_equal_the_plain_path(monkeypatch, capfd, launch, habit, kinds):
    fast, plain = (replay(monkeypatch, each, launch, list(HABITS).index(habit)) for each in (FAST, PLAIN))
    assert HABITS[habit] in capfd.readouterr().err
    assert [finding.kind for finding in fast.findings] == kinds
    assert all(finding.file == str(SOURCE) for finding in fast.findings)
    assert (fast.verdict, *map(astuple, fast.findings)) == (plain.verdict, *map(astuple, plain.findings))


def test_timeout_names_the_block_that_hangs(monkeypatch, launch):
    [finding] = replay(monkeypatch, FAST, launch, ENDLESS, timeout=1).findings
    assert finding.message.startswith("block 2: the kernel was still running")
    assert "kEndless" in SOURCE.read_text().splitlines()[finding.line - 1]


@pytest.mark.parametrize(
    ("counter", "explanations"),
    [
        ("(rand() % 100)", ["msdump: blocks run in turn: the kernel uses rand"]),
        ("[] { static thread_local float calls; return ++calls; }()", []),
    ],
)
def test_state_that_no_dry_run_sees_keeps_blocks_in_turn(work, counter, explanations):
    source = work.write("hidden.cpp", "#include <cstdlib>\n" + SOURCE.read_text().replace("++calls", counter))
    compile_kernel(source, work.folder / "hidden.o")
    assert run(work, work.folder / "hidden.o", FAST, [list(HABITS).index("static")])[1] == explanations


def test_bad_thread_count_is_named_and_ignored(shared_work, binary, runs):
    outcomes, messages = run(shared_work, binary, {"MSDUMP_SIM_THREADS": "many"}, [0])
    assert messages == ["msdump: MSDUMP_SIM_THREADS is ignored: set it to a number from 1 to 256"]
    assert outcomes[0] == runs[1][0][0]
