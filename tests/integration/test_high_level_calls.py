import re
import struct

import numpy as np
import pytest

import msdump
from msdump._build.compiler import compile_kernel
from support.direct_kernel import launch
from support.library_cases import SLICE_BYTES, Case, source_of
from support.library_models import CASES

ROWS = {"x": np.ones((4, 64), np.float16), "y": np.ones((4, 64), np.float16)}
FAULTS = {
    "RmsNorm: .*needs 264 bytes of scratch and has 256": "RmsNorm(y, x, x, memory.scratch(256), 1, {1, 4, 64, 64})",
    "SoftMax: the source has no shape": "SoftMax(y, x, {})",
    "SoftMax: .*not a multiple of 32": "SoftMax(y, x[1], SoftMaxTiling{}, {1, 64, 1, 64})",
    "70000 x 64 elements do not fit in UB": "SimpleSoftMax(y, x, x, x, SoftMaxTiling{}, {70000, 64, 70000, 64})",
    "AscendQuant: the count, 100, is not a multiple of the 64 scales": (
        "AscendQuant(y.ReinterpretCast<int8_t>(), x, x, 0, 64, 100)"
    ),
    "SoftMax: oriSrcK is 65": "SoftMax(y, x, SoftMaxTiling{}, {4, 64, 4, 65})",
    "TopK: k is 40": "TopK(y, y.ReinterpretCast<int32_t>(), x, {}, {}, 40, {}, {1, 64, 33})",
}
FINDINGS = {
    "overlap": "Swish(x, x, 256, 1)",
    "out-of-bounds-read": "SoftMax(x, x, SoftMaxTiling{}, {1, 272, 1, 272})",
    # The scratch tensor is still being copied out.
    "pipe-race": """DataCopy(memory.global[4096], y.ReinterpretCast<uint8_t>(), 512);
        SoftMax(x, x, y.ReinterpretCast<uint8_t>(), SoftMaxTiling{}, {4, 64, 4, 64})""",
}
MISTAKES = [Case(f"mistake_{n}", body, ROWS) for n, body in enumerate([*FAULTS.values(), *FINDINGS.values()])]
MEMORY = b"".join(case.memory() for case in CASES)
CONFIG = """
kernels:
  calls:
    args:
      - {name: slices, dtype: uint8, access: inout}
      - {name: first, dtype: int64}
"""


@pytest.fixture(scope="module")
def kernel(shared_work):
    source = shared_work.write("calls.cpp", source_of(CASES + MISTAKES))
    compile_kernel(source, binary := source.with_suffix(".o"))
    return binary


@pytest.fixture(scope="module")
def results(kernel):
    outcome = launch(kernel, "calls", MEMORY, scalars=bytes(8), blocks=len(CASES))
    assert outcome.fault is None
    return outcome.buffers[0]


@pytest.fixture(scope="module")
def launches(kernel, shared_work):
    (shared_work.folder / "memory.bin").write_bytes(MEMORY)
    (shared_work.folder / "rows.bin").write_bytes(MISTAKES[0].memory())
    script = f"""
        device = Device()
        device.launch("calls", upload(open("memory.bin", "rb").read()), 0, blocks={len(CASES)})
        device.launch("calls", upload(open("rows.bin", "rb").read() * 3), {len(CASES) + len(FAULTS)}, blocks=3)
        ok(device.sync())
    """
    return shared_work.capture(script, config=CONFIG, env={"TOOLBOX": str(kernel)}).launches


@pytest.mark.parametrize("number", range(len(CASES)), ids=[case.name for case in CASES])
def test_a_call_gives_what_numpy_does(results, number):
    CASES[number].check(results[number * SLICE_BYTES : (number + 1) * SLICE_BYTES])


@pytest.mark.parametrize("auto_sync", [True, False])
def test_correct_calls_cause_no_finding(launches, auto_sync):
    assert msdump.replay(launches[0], auto_sync=auto_sync).findings == []


@pytest.mark.parametrize("message", FAULTS)
def test_a_wrong_argument_ends_the_launch(kernel, message):
    first = len(CASES) + list(FAULTS).index(message)
    assert re.search(message, launch(kernel, "calls", MISTAKES[0].memory(), scalars=struct.pack("q", first)).fault)


def test_the_checks_see_into_a_call_and_name_its_line(kernel, launches):
    lines = kernel.with_suffix(".cpp").read_text().splitlines()
    found = {(finding.kind, finding.line) for finding in msdump.replay(launches[1]).findings}
    for kind, case in zip(FINDINGS, MISTAKES[len(FAULTS) :], strict=True):
        line = next(n for n, text in enumerate(lines, 1) if text.startswith(f"void run_{case.name}("))
        assert (kind, line) in found
