"""Launches like aclnn's, none of which repeats an earlier one: traced, dumped and in flight mode.

Each time runs from the program's first launch until the whole command has ended, so the capture is closed.

The program launches 500 kernels in turn, each on three int32 tensors that move within a 48 MiB pool. Each launch has
three `aclCreateTensor` calls, a size record, new tiling, new inputs and 15 µs of work. operator_loop.c lists the
baselines. In flight mode the program ends with a failing status, so that msdump saves the window.

A run is void unless every kernel name, every dumped byte, and the arguments of every 37th listed launch match a model.
"""

import shutil
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import msdump
from benchmarks.harness import HERE, MSDUMP, Row, compile_c, medians, require, run_from_first_step
from msdump._store.arrays import Array

# As in operator_loop.c. Sizes count elements.
KERNELS, TENSORS, THIRD, LEAST, MOST, ALIGNMENT = 500, 3, 4 << 20, 7680, 8704, 128
WINDOW = 64
LAUNCHES = {"trace": 100_000, "dump": 6000, "flight": 100_000}
# Of the launches that are only listed, since describing one takes ten times as long as making it.
CHECKED_EVERY = 37
MAX_ROUNDS = 3


def build_on_operator_runtime(folder: Path, name: str) -> Path:
    sources = (HERE / "memory_runtime.c", HERE / "operator_runtime.c")
    runtime = compile_c(folder / "liboperator_runtime.so", "-shared", "-fPIC", *sources)
    return compile_c(folder / name, HERE / f"{name}.c", runtime)


def _scattered(seed: int, limit: int) -> int:
    return (seed * 0x9E3779B97F4A7C15 % (1 << 64) >> 32) % limit


def _check(folder: Path, mode: str, work: str) -> None:
    """Does what the program did, on a pool of its own, and compares each launch."""
    launches = msdump.Capture(folder).launches
    require(len(launches) == LAUNCHES[mode], f"msdump listed {len(launches)} of {LAUNCHES[mode]} launches")
    first_dumped = {"trace": len(launches), "dump": 0, "flight": len(launches) - WINDOW}[mode]
    pool = np.arange(TENSORS * THIRD, dtype=np.int32)
    for number, launch in enumerate(launches):
        count = LEAST + _scattered(number, MOST - LEAST)
        places = (_scattered(TENSORS * number + index, (THIRD - MOST) // ALIGNMENT) for index in range(TENSORS))
        x, y, z = tensors = [pool[THIRD * index + ALIGNMENT * place :][:count] for index, place in enumerate(places)]
        require(launch.kernel == f"operator{number % KERNELS}", f"launch {number} has another kernel")
        args = launch.args[:TENSORS] if number >= first_dumped or number % CHECKED_EVERY == 0 else []
        if args:
            seen = (launch.tiling and launch.tiling.raw, [(arg.dtype, arg.shape) for arg in args])
            wanted = (struct.pack("<II", count, number), [("int32", (count,))] * TENSORS)
            require(seen == wanted, f"launch {number} is {seen}, not {wanted}")
            names = (launch.api_name, launch.operator, launch.call_id, args[0].type_source)
            is_named = names == ("aclnnAdd", "Add", launch.id, "operator record")
            require(work != "call" or is_named, f"{launch.id} has {names}")

        x[0] = x[-1] = number
        y[0] = y[-1] = number + 1
        if number >= first_dumped:
            _require_equal([arg.before() for arg in args], tensors, f"the inputs of launch {number}")
        z[0] = z[-1] = 2 * number + 1
        if mode == "dump":
            _require_equal([arg.after() for arg in args], tensors, f"the outputs of launch {number}")


def _require_equal(dumped: list[Array | None], tensors: list[Array], what: str) -> None:
    pairs = zip(dumped, tensors, strict=True)
    require(all(got is not None and np.array_equal(got, tensor) for got, tensor in pairs), f"{what} are wrong")


def _recorded(program: Path, work: str, mode: str) -> float:
    folder, fails = program.with_name("capture"), mode == "flight"
    command = (program, "fail" if fails else "call" if work == "call" else "launch", LAUNCHES[mode])
    # By default, repeats of a kernel get only half of this budget.
    flags = ("--mode", mode, *["--max-bytes=1GiB"] * (mode == "dump"))
    seconds = run_from_first_step(*MSDUMP, "run", *flags, "-o", folder, "--", *command, status=int(fails))
    _check(folder, mode, work)
    shutil.rmtree(folder)
    return seconds


def _by_itself(program: Path, work: str, mode: str) -> float:
    file = program.with_name("copies")
    seconds = run_from_first_step(program, work, LAUNCHES[mode], file)
    file.unlink(missing_ok=True)
    return seconds


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    program = build_on_operator_runtime(folder, "operator_loop")
    for mode, how, work, baseline, goal in (
        ("trace", "traced", "launch", "the bare program", 1.3),
        ("trace", "traced with its aclnn call and operator record", "call", "the bare program", 1.3),
        ("dump", "dumped", "append", "the program queueing the same copies and appending them to one file", 1.5),
        ("flight", "in flight mode", "queue", "the program queueing the same copies", 1.5),
    ):
        measures = (partial(_recorded, program, work, mode), partial(_by_itself, program, work, mode))
        recorded, alone = (seconds / LAUNCHES[mode] * 1e6 for seconds in medians(min(rounds, MAX_ROUNDS), *measures))
        title = f"An operator-like launch, {how}, until the capture is closed"
        yield Row(title, recorded, baseline, alone, "µs", "at most", goal)
