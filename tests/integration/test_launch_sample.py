"""The main job, on the vendor's launch sample and on its Python twin."""

import json
import shutil
import struct
import sys

import numpy as np
import pytest

import msdump
from msdump._paths import sim_home
from support.workspace import KERNELS, PROGRAMS, REPOSITORY

# Under its vendor's licence, so it is compiled from outside the project.
SAMPLE = next((REPOSITORY.parent / "shared" / "seeds").glob("002_*"), None)


@pytest.mark.skipif(SAMPLE is None, reason="the vendor's launch sample is not beside the checkout")
@pytest.mark.parametrize("mode", ["simple", "placeholder"])
def test_vendor_sample_is_captured_and_replays_after_its_build_is_gone(work, mode):
    build = work.folder / "build"
    for folder in ("input", "output"):
        (build / folder).mkdir(parents=True)
    x, y = np.random.default_rng(1).uniform(1, 100, (2, 16384)).astype(np.float16)
    x.tofile(build / "input/input_x.bin")
    y.tofile(build / "input/input_y.bin")
    variant = "#define WITH_PLACEHOLDERS\n" * (mode == "placeholder")
    include = f'#include "{KERNELS / "add_custom.cpp"}"\n'
    name = f"ascendc_kernels_{mode}"
    work.msdump("sim", "cc", work.write("add.cpp", variant + include), "-o", f"build/out/fatbin/{name}/{name}.o")
    libraries = (f"-L{sim_home() / 'lib64'}", "-lascendcl")
    work.compile("build/app", f"-I{PROGRAMS / 'sample_headers'}", "-x", "c++", SAMPLE, *libraries, compiler="g++")

    (launch,) = work.run("sh", "-c", f"cd build && exec ./app {mode}", flags=["--sim"]).launches
    assert "Run the launch_kernel sample successfully" in work.stdout
    assert (launch.kernel, launch.api, launch.block_dim) == ("add_custom", "aclrtLaunchKernelWithConfig", 8)
    assert launch.args[0].before().tobytes() == (build / "input/input_x.bin").read_bytes()
    assert launch.args[1].before().tobytes() == (build / "input/input_y.bin").read_bytes()
    assert launch.args[2].after().tobytes() == (build / "output/output_z.bin").read_bytes()
    payloads = [struct.pack("<i", 16384), struct.pack("<i", 8)] if mode == "placeholder" else []
    assert [(arg.kind, arg.raw) for arg in launch.args[3:]] == [("placeholder", data) for data in payloads]

    shutil.rmtree(build)
    result = msdump.replay(launch)
    assert result.verdict == "identical"
    np.testing.assert_array_equal(result.after(2).view(np.float16), x + y)
    assert "identical" in work.msdump("replay", "capture", "0")

    subtract = work.write("subtract.cpp", variant + "#define OPERATION Sub\n" + include)
    assert "different" in work.msdump("replay", "capture", "0", "--source", subtract, status=1)
    np.testing.assert_array_equal(msdump.replay(launch, source=subtract).after(2).view(np.float16), x - y)


def test_python_script_through_the_acl_module(work):
    shutil.copytree(REPOSITORY / "examples" / "add", work.folder, dirs_exist_ok=True)
    work.msdump("sim", "cc", "add.cpp", "-o", "add.o")
    assert work.msdump("run", "-c", "session.yaml", "--", sys.executable, "app.py") == "16384 of 16384 sums are right\n"
    (work.folder / "add.o").unlink()

    (launch,) = msdump.Capture(work.folder / "capture").launches
    x, y = np.random.default_rng(0).uniform(1, 10, (2, 16384)).astype(np.float16)
    np.testing.assert_array_equal(launch.args[0].before(), x)
    np.testing.assert_array_equal(launch.args[2].after(), (x + y).reshape(8, 2048))
    assert launch.tiling.fields == {"total": 16384, "tile": 256}
    result = msdump.replay(launch)
    assert result.verdict == "identical"
    np.testing.assert_array_equal(result.after("z").ravel(), x + y)

    report = json.loads(work.msdump("replay", "capture", "--source", "add_with_bug.cpp", "--json", status=1))
    (mismatch,) = report["results"][0]["mismatches"]
    lost = (x + y).reshape(8, 2048)[:, -256:]
    assert (mismatch["name"], mismatch["count"], mismatch["first_index"]) == ("z", 8 * 256, [0, 2048 - 256])
    assert mismatch["max_error"] == lost.max()


def test_demo_and_doctor(work):
    output = work.msdump("demo", "-o", "kept")
    assert "identical" in output
    assert "different" in output
    assert msdump.Capture(work.folder / "kept" / "capture").launches[0].dumped
    work.msdump("demo", "-o", "kept", status=2)

    statuses = {check["name"]: check["status"] for check in json.loads(work.msdump("doctor", "--json"))["checks"]}
    assert (statuses["hooks"], statuses["sim engine"], statuses["compiler"]) == ("ok", "ok", "ok")
    assert "no-such-compiler was not found" in work.msdump("doctor", env={"CXX": "no-such-compiler"})
