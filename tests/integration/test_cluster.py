"""Replay on a real Dask cluster on loopback, whose workers cannot see the client's folder."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import tracemalloc
from collections import Counter
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import dask
import numpy as np
import pytest
from distributed import Client

import msdump
from msdump._cluster import client as cluster_client
from support.workspace import PROGRAMS

LARGE = 80 << 20
SCRIPT = f"""
    device, x = Device(), floats([1, 2, 3, 4])
    for factor in (2, 3, 4):
        device.launch("scale", x, floats([0] * 4), Payload(struct.pack("<ii", 4, factor)))
    device.launch("nothing", upload(os.urandom({LARGE})))
"""
CONFIG = """
    kernels:
      nothing: {args: [{name: data, access: in}]}
      scale:
        args:
          - {name: x, dtype: float32, shape: [4], access: in}
          - {name: z, dtype: float32, shape: [4], access: out}
          - {name: settings, dtype: int32, shape: [2], role: tiling}
"""
# Each header is reached in another way, and the one that has the mistake lies behind a link.
FILES = {
    "tree/scale/op_kernel/scale.cpp": """
        #include "../common/sizes.h"
        #include <searched.h>
        #define TEXT(name) #name
        #include TEXT(computed.h)
        #include "FOLDER/absolute.h"
        #if __has_include("optional.h")
        extern "C" __global__ __aicore__ void scale(__gm__ float* x, __gm__ float* z, GM_ADDR tiling) {
            GET_TILING_DATA(data, tiling);
            for (int i = 0; i < data.count - SKIPPED; i++) put(z + i, x[i] * data.factor * ONE * TWO / THREE);
        }
        #endif
        """,
    "tree/scale/op_kernel/computed.h": "#define ONE 1",
    "tree/scale/op_kernel/optional.h": "",
    "tree/scale/op_host/scale_tiling.h": """
        #include "register/tilingdata_base.h"
        BEGIN_TILING_DATA_DEF(ScaleTiling)
        TILING_DATA_FIELD_DEF(int32_t, count);
        TILING_DATA_FIELD_DEF(int32_t, factor);
        END_TILING_DATA_DEF;
        """,
    "tree/common/op_kernel/sizes.h": "#define TWO 3",
    "absolute.h": "#define THREE 3\n#define SKIPPED 1",
    "real/deep/searched.h": '#include "../put.h"',
    "real/put.h": "inline void put(__gm__ float* to, float value) { *to = value; }",
    "factors.py": "def factor_in(settings): return settings[1]",
    "models.py": """
        from factors import factor_in

        def scale(x, settings):
            print("scaling")
            return x * factor_in(settings)
        """,
}
COMPILER = """#!/bin/sh
case "$*" in *-fsanitize=thread*" -c "*) echo "$XDG_CACHE_HOME" >> "$0.log";; esac
exec g++ "$@"
"""


def _hiding(folder):
    """The start of a command that cannot read the folder, or None if this machine has no way to do that."""
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', folder]
    if subprocess.run([*mount, "true"], capture_output=True).returncode == 0:
        return mount
    # Then only root's right to pass over permissions opens the folder, and the command loses that right.
    without_rights = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    if os.geteuid() == 0 and subprocess.run([*without_rights, "true"], capture_output=True).returncode == 0:
        folder.chmod(0)
        return without_rights
    return None


@pytest.fixture(scope="module")
def capture(shared_work):
    for name, text in FILES.items():
        shared_work.write(name, text.replace("FOLDER", str(shared_work.folder)))
    (shared_work.folder / "linked").symlink_to("real/deep")
    return shared_work.capture(SCRIPT, config=CONFIG)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The workers' own folder."""
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def hiding(shared_work):
    yield _hiding(shared_work.folder)
    shared_work.folder.chmod(0o700)


@pytest.fixture(scope="module")
def cluster(site, hiding):
    (site / "cxx").write_text(COMPILER)
    (site / "cxx").chmod(0o700)
    # The workers trust no kernel, and have no cache folder but the one that each makes for itself.
    own = {"CXX": str(site / "cxx"), "XDG_STATE_HOME": str(site / "state"), "XDG_CACHE_HOME": str(site / "cxx/none")}
    command = [*(hiding or ()), sys.executable, PROGRAMS / "dask_cluster.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(command, cwd=site, env=os.environ | own, **pipes) as process,
        Client(process.stdout.readline().strip(), set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def address(cluster):
    cluster.wait_for_workers(2)
    return cluster.scheduler.address


def _wait_until(condition):
    while not condition():
        time.sleep(0.05)


def _has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def _worker_of_this_model():
    """A model runs in a child of the replay's process, which is a child of the worker."""
    return int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(") ")[2].split()[1])


def test_the_workers_cannot_read_the_clients_folder(cluster, capture, hiding):
    if hiding is None:
        pytest.skip("hiding a folder needs a user namespace, or root")
    assert os.path.exists(capture.path)  # noqa: PTH110
    assert list(cluster.run(os.path.exists, str(capture.path)).values()) == [False, False]


def test_a_source_travels_and_is_compiled_once_for_each_worker(capture, shared_work, address, site):
    source = ("--source", "tree/scale/op_kernel/scale.cpp", "-I", "linked", "--checkout", "tree")
    outputs = ("--json", "--save", "remote", "--junit", "remote.xml")
    shown = shared_work.msdump("replay", "capture", *source, *outputs, "--scheduler", address, status=1)
    reports = json.loads(shown)["results"]
    assert [(each["launch"], each["verdict"]) for each in reports] == [(f"0:{n}", "different") for n in range(3)]
    assert set(Counter((site / "cxx.log").read_text().splitlines()).values()) == {1}
    assert reports[0]["findings"][0]["file"] == str(shared_work.folder / "linked/../put.h")
    assert np.load(shared_work.folder / "remote/0-2/arg1.npy").tolist() == [4, 8, 12, 0]
    assert ElementTree.parse(shared_work.folder / "remote.xml").find("testsuite").get("failures") == "3"
    assert sorted(path.name for path in (shared_work.folder / "remote").iterdir()) == ["0-0", "0-1", "0-2"]

    local = shared_work.msdump("replay", "capture", "0", *source, "--json", "--save", "local", status=1)
    [expected] = json.loads(local.replace('"local/', '"remote/'))["results"]
    assert reports[0] | {"device_ms": 0} == expected | {"device_ms": 0}
    saved = [path for path in (shared_work.folder / "local").rglob("*") if path.is_file()]
    assert len(saved) == 4
    for path in saved:
        assert path.read_bytes() == Path(str(path).replace("/local/", "/remote/")).read_bytes()
    assert not list(site.glob("scratch/**/blobs"))


def test_a_sweep_takes_its_reference_and_arrays_along(capture, shared_work, address):
    np.save(shared_work.folder / "x.npy", np.array([5, 6, 7, 8]))
    how = ("--reference", "models.py:scale", "--set", "x=x.npy", "--sweep", "settings[0]=4,3", "--json")
    shown = shared_work.msdump("replay", "capture", "1", *how, "--scheduler", address, status=1)
    whole, short = json.loads(shown)["results"]
    assert (whole["verdict"], short["verdict"], short["swept"]) == ("identical", "different", {"settings[0]": "3"})
    assert short["mismatches"][0]["expected"] == 24
    assert shared_work.stderr.count("scaling\n") == 2


def test_native_code_needs_trust_on_the_client(capture, cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    [refused] = msdump.replay_all(capture.launches[:1], scheduler=cluster)
    assert (refused.verdict, refused.ran) == ("unchecked", False)
    assert "--trust" in refused.reason

    [remote] = msdump.replay_all(capture.launches[:1], scheduler=cluster, trust=True, trace=tmp_path / "remote.json")
    [local] = msdump.replay_all(capture.launches[:1], trust=True, trace=tmp_path / "local.json")
    assert remote.ok
    # Dask would run a task that it still knows again, with no client left to serve it.
    _wait_until(lambda: not cluster.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
    assert replace(remote, device_ms=0) == replace(local, device_ms=0)
    assert (tmp_path / "remote.json").read_bytes() == (tmp_path / "local.json").read_bytes()


def test_a_large_tensor_goes_and_comes_back_in_pieces(capture, cluster, tmp_path):
    launch = capture.launch(3)
    tracemalloc.start()
    try:
        [report] = msdump.replay_all([launch], scheduler=cluster, model=lambda data: {}, save=tmp_path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < LARGE
    saved = np.load(report.saved[0], mmap_mode="r")
    assert saved.size == LARGE
    assert np.array_equal(saved, launch.args[0].before())


def test_launches_are_read_only_a_little_ahead(capture, shared_work, cluster, monkeypatch):
    monkeypatch.setattr(cluster_client, "MAX_BYTES_AHEAD", 0)
    # The function's module, and the one that it imports, are only on the client.
    monkeypatch.syspath_prepend(shared_work.folder)
    for name in ("models", "factors"):
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]
    launches = iter(capture.launches[:3])
    reports = msdump.replay_all(launches, scheduler=cluster, model=__import__("models").scale)
    assert next(reports).verdict == "identical"
    assert next(launches).id == "0:1"
    reports.close()


def test_a_worker_with_another_msdump_is_named(capture, cluster):
    worker = next(iter(cluster.nthreads()))
    cluster.run(exec, "import msdump; msdump.__version__ = '0.0.7'", workers=[worker])
    try:
        with pytest.raises(msdump.MsdumpError, match=rf"the worker {worker} has msdump 0\.0\.7 .* install the same"):
            next(msdump.replay_all(capture, scheduler=cluster))
    finally:
        cluster.run(exec, f"import msdump; msdump.__version__ = {msdump.__version__!r}", workers=[worker])


def test_native_code_goes_only_to_its_own_architecture(capture, cluster):
    first, second = cluster.nthreads()
    pretend = "import platform; platform.machine = lambda: 'riscv64'"
    try:
        cluster.run(exec, pretend, workers=[first])
        assert [each.verdict for each in msdump.replay_all(capture.launches[:2], scheduler=cluster)] == [
            "identical"
        ] * 2
        cluster.run(exec, pretend, workers=[second])
        [report] = msdump.replay_all(capture.launches[:1], scheduler=cluster)
    finally:
        cluster.run(exec, f"import platform; platform.machine = lambda: {os.uname().machine!r}")
    assert report.verdict == "unchecked"
    assert f"native code for {os.uname().machine}" in report.reason
    assert "is riscv64: give the kernel's source" in report.reason


def test_a_killed_worker_costs_a_retry(capture, cluster, address, site):
    pids, first_try = cluster.run(os.getpid).values(), site / "first-try"

    def stalls_once(x, settings):
        if not first_try.exists():
            first_try.with_suffix(".new").write_text(f"{_worker_of_this_model()} {os.getpid()}")
            first_try.with_suffix(".new").rename(first_try)
            signal.pause()
        return x * settings[1]

    def kill_its_worker():
        _wait_until(first_try.exists)
        if (pid := int(first_try.read_text().split()[0])) in pids:
            os.kill(pid, signal.SIGKILL)

    threading.Thread(target=kill_its_worker, daemon=True).start()
    [report] = msdump.replay_all(capture.launches[:1], scheduler=address, model=stalls_once, timeout=3600)
    assert report.verdict == "identical"
    for pid in first_try.read_text().split():
        _wait_until(lambda pid=pid: _has_ended(pid))


def test_a_launch_that_keeps_killing_workers_is_unchecked(capture, cluster, address):
    def kills_for_factor_2(x, settings):
        if settings[1] == 2:
            os.kill(_worker_of_this_model(), signal.SIGKILL)
            signal.pause()
        return x * settings[1]

    # Dask's own limit is 3, and each death costs the start of a worker. Dask now blames both launches at the first.
    cluster.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    cluster.retire_workers([next(iter(cluster.nthreads()))])
    with dask.config.set({"distributed.comm.timeouts.connect": "250s"}):
        killer, other = msdump.replay_all(capture.launches[:2], scheduler=address, model=kills_for_factor_2)
    assert (killer.verdict, killer.ran, other.verdict) == ("unchecked", False, "identical")
    assert "died while this launch ran" in killer.reason


def test_a_scheduler_that_cannot_be_reached(capture):
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(msdump.MsdumpError, match=f"cannot reach a Dask scheduler at {address}"):
            next(msdump.replay_all(capture, scheduler=address))


def test_what_cannot_run_on_a_cluster_is_refused(capture, shared_work, cluster, monkeypatch):
    address = cluster.scheduler.address
    shared_work.msdump("replay", "capture", "--scheduler", address, "--jobs", "2", status=2)
    assert "leave out --jobs" in shared_work.stderr
    lock = threading.Lock()
    for options, message in (
        ({"debug": True}, "--debug opens gdb on this machine"),
        ({"executor": cluster.get_executor()}, "either an executor or a scheduler"),
        ({"scheduler": " "}, "is not a scheduler"),
        ({"model": lambda x: lock}, "cannot send .* to the workers"),
    ):
        with pytest.raises(msdump.MsdumpError, match=message):
            next(msdump.replay_all(capture, **{"scheduler": address} | options))
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(msdump.MsdumpError, match=r"needs Dask .* extra `cluster`"):
        msdump.replay_all(capture, scheduler=address)
