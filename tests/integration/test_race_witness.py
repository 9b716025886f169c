"""The race checker against a witness that runs random programs under random legal orders.

MSDUMP_WITNESS_LAUNCHES sets how many launches of 40 programs each family gets. `pytest -s` shows the counts.
"""

import os
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import numpy as np
import pytest

import msdump
from msdump._build.compiler import compile_kernel
from support import race_witness as witness
from support.race_programs import MAX_STEPS, by_core, correct_program, spoilt
from support.workspace import KERNELS

LAUNCHES = int(os.environ.get("MSDUMP_WITNESS_LAUNCHES", "3"))
# A replay tries to show only so many findings harmless, and a larger launch would leave the rest untried.
PROGRAMS = 40
RUNS_IF_SPOILT, RUNS_IF_CORRECT = 30, 4
# The number of cores, and whether auto-sync is on.
FAMILIES = [(1, False), (1, True), (2, False), (3, True)]
FIRST_LINE = 3

SCRIPT = """
    device = Device()
    for name, cores in {launches}:
        tensors = [upload(open(file, "rb").read()) for file in (name, "start", "memory")]
        device.launch("programs", *tensors, blocks=cores)
    ok(device.sync())
"""


@dataclass
class Program:
    cores: list
    is_correct: bool
    outputs: set
    races: list = field(default_factory=list)
    simulated: tuple = ()

    @property
    def changes(self):
        return len(self.outputs) > 1

    @property
    def has_error(self):
        return any(race.severity == "error" for race in self.races)

    def __repr__(self):
        return "\n".join(map(str, (*self.cores, *(race.message for race in self.races))))


def random_program(random, cores, auto_sync, is_correct):
    while True:
        entries = correct_program(random, cores, auto_sync)
        steps = by_core(entries if is_correct else spoilt(random, entries), cores)
        try:
            outputs = witness.outputs(steps, auto_sync, random, RUNS_IF_CORRECT if is_correct else RUNS_IF_SPOILT)
        except witness.Hang:
            assert not is_correct
        else:
            return Program(steps, is_correct, outputs)


def table_of(programs):
    table = np.zeros((PROGRAMS, len(programs[0].cores), MAX_STEPS, len(witness.Step._fields)), np.int32)
    for rows, program in zip(table, programs, strict=True):
        for row, steps in zip(rows, program.cores, strict=True):
            row[:-1][: len(steps)] = steps
    return table


@pytest.fixture(scope="module")
def binary(shared_work):
    """Each program runs from a line of its own, by which its findings are known."""
    head = '#include "race_programs.h"\nextern "C" __global__ void programs(GM_ADDR a, GM_ADDR b, GM_ADDR c) {\n'
    calls = "".join(f"run_program({number}, a, b, c);\n" for number in range(PROGRAMS))
    shared_work.write("race_programs.h", (KERNELS / "race_programs.h").read_text())
    compile_kernel(shared_work.write("programs.cpp", head + calls + "}\n"), shared_work.folder / "programs.o")
    return shared_work.folder / "programs.o"


@pytest.fixture(scope="module", params=FAMILIES, ids=lambda family: f"cores={family[0]},auto_sync={family[1]}")
def programs(request, shared_work, binary):
    cores, auto_sync = request.param
    batches = []
    for number in range(LAUNCHES):
        random = Random(f"{cores} {auto_sync} {number}")
        batches.append([random_program(random, cores, auto_sync, n % 4 == 0) for n in range(PROGRAMS)])
        table_of(batches[-1]).tofile(shared_work.folder / f"table{number}")
    np.array(witness.LOCAL_START, np.int32).tofile(shared_work.folder / "start")
    np.array(witness.GLOBAL_START * PROGRAMS, np.int32).tofile(shared_work.folder / "memory")
    config = f"""
        kernels:
          programs:
            args:
              - {{name: table, dtype: int32, shape: {list(table_of(batches[0]).shape)}, access: in}}
              - {{name: start, dtype: int32, shape: [{len(witness.LOCAL_START)}], access: in}}
              - {{name: memory, dtype: int32, shape: [{PROGRAMS}, {witness.GLOBAL_WORDS}], access: inout}}
    """
    script = SCRIPT.format(launches=[(f"table{number}", cores) for number in range(LAUNCHES)])
    capture = shared_work.capture(script, config=config, env={"TOOLBOX": str(binary)})
    for batch, launch in zip(batches, capture.launches, strict=True):
        result = msdump.replay(launch, auto_sync=auto_sync)
        assert result.verdict != "failed", result.reason
        for finding in result.findings:
            if "race" in finding.kind:
                batch[finding.line - FIRST_LINE].races.append(finding)
        for program, memory in zip(batch, result.after("memory").tolist(), strict=True):
            program.simulated = tuple(memory)
    return [program for batch in batches for program in batch]


def test_program_whose_output_changes_has_an_error(programs):
    counts = Counter(
        (
            "correct" if program.is_correct else "changes" if program.changes else "spoilt but steady",
            "error" if program.has_error else "lesser finding" if program.races else "clean",
        )
        for program in programs
    )
    print(f"\n{len(programs)} programs: {sorted(counts.items())}")
    missed = [program for program in programs if program.changes and not program.has_error]
    assert not missed, min(map(repr, missed), key=len)


def test_correct_program_has_no_race(programs):
    accused = [program for program in programs if program.is_correct and program.races]
    assert not accused, min(map(repr, accused), key=len)


def test_correct_program_gives_one_output_on_the_witness_and_the_simulator(programs):
    odd = [program for program in programs if program.is_correct and program.outputs != {program.simulated}]
    assert not odd, min(map(repr, odd), key=len)


def test_spoilt_programs_of_both_classes_are_common(programs):
    spoilt_ones = [program for program in programs if not program.is_correct]
    assert sum(program.changes for program in spoilt_ones) > len(spoilt_ones) / 4
    assert sum(not program.races for program in spoilt_ones) > len(spoilt_ones) / 10
