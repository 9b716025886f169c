"""Each launch appears once, under the process, thread, device and stream that made it."""

import importlib.util
import json
import socket
import subprocess
import sys

import pytest

import msdump
from support.workspace import PROGRAMS, warm_msdump

# The programs' launches carry a name, and they print it with their pid.
LAUNCH_NAMED = """
    def launch(name):
        device = Device()
        device.launch("nothing", upload(name.encode()))
        ok(device.sync())
        print(name, os.getpid(), flush=True)
"""


def name_of(launch):
    return launch.args[0].before().tobytes().decode()


def assert_as_printed(capture, printed, count):
    assert sorted(f"{name_of(launch)} {launch.pid}" for launch in capture.launches) == sorted(printed.splitlines())
    assert len(capture.launches) == count
    assert {launch.host for launch in capture.launches} == {socket.gethostname()}


@pytest.mark.parametrize(("runtime_opened", "count"), [("early", 13), ("late", 12)])
def test_every_way_to_start_a_worker(work, runtime_opened, count):
    capture = work.run(sys.executable, PROGRAMS / "worker_tree.py", runtime_opened, flags=["--sim"])
    assert_as_printed(capture, work.stdout, count)
    assert all(launch.thread == launch.pid for launch in capture.launches)
    assert "warning" not in work.stderr


def test_threads_streams_and_devices_in_several_ranks(work):
    capture = work.capture("""
        import json, threading
        def worker(rank, number):
            device = Device(number % 2)
            for stream in (device.stream, ok(acl.rt.create_stream())):
                facts = json.dumps([os.getpid(), rank, threading.get_native_id(), number % 2, stream])
                device.launch("nothing", upload(facts.encode()), stream=stream)
                ok(acl.rt.synchronize_stream(stream))
        for rank in range(3):
            if os.fork() == 0:
                os.environ["RANK"] = str(rank)
                threads = [threading.Thread(target=worker, args=[rank, number]) for number in range(4)]
                for thread in threads: thread.start()
                for thread in threads: thread.join()
                os._exit(0)
        for _ in range(3): os.wait()
    """)
    assert len({name_of(launch) for launch in capture.launches}) == len(capture.launches) == 3 * 4 * 2
    for launch in capture.launches:
        assert [launch.pid, launch.rank, launch.thread, launch.device, launch.stream] == json.loads(name_of(launch))


def test_two_runs_at_once_append_to_one_new_capture(work):
    script = work.script(LAUNCH_NAMED + '    launch("same"); input(); launch(os.environ["RANK"])')
    command = warm_msdump("run", "--sim", "--append", "-o", "deep/capture", "--", *script)
    options = {"cwd": work.folder, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    runs = [subprocess.Popen(command, env=work.env | {"RANK": rank}, **options) for rank in "01"]
    printed = "".join(run.stdout.readline() for run in runs)
    printed += "".join(run.communicate("\n")[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    capture = msdump.Capture(work.folder / "deep/capture")
    assert_as_printed(capture, printed, 4)
    assert sorted(launch.id for launch in capture.launches) == ["0:0", "0:1", "1:0", "1:1"]
    assert all(name_of(launch) in ("same", str(launch.rank)) for launch in capture.launches)


def build_plug_in_host(work, source):
    work.compile("libflat.so", "-shared", "-fPIC", PROGRAMS / "flat_runtime.c")
    work.compile("plugin.so", "-shared", "-fPIC", PROGRAMS / "flat_client.c", "-L.", "-lflat", "-Wl,-rpath,$ORIGIN")
    return work.compile("app", work.write("app.c", source), "-ldl", "-pthread")


def test_of_200_ordinary_commands_none_is_injected_but_a_late_plug_in_is(work):
    host = """
        #include <dlfcn.h>
        int main(void) { return ((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "launch_once"))(); }
    """
    build_plug_in_host(work, host)
    script = """
        chores() {
            for round in 1 2 3 4 5 6 7 8 9 10; do
                ls -l; cat app.c; grep main app.c; id; sh -c :; awk 1 app.c; sed p app.c; date; sort app.c; uname
            done >/dev/null
        }
        # The loader then writes a file for each process, with the libraries that it loaded.
        export LD_DEBUG=files LD_DEBUG_OUTPUT=loaded
        chores; ./app; chores
    """
    (launch,) = work.run("bash", "-e", work.write("job.sh", script)).launches
    assert launch.args[0].after().tolist() == [2, 3, 4, 5]
    logs = {int(path.suffix[1:]): path.read_text() for path in work.folder.glob("loaded.*")}
    assert sum("libmsdump_gate.so" in log for log in logs.values()) >= 201
    assert [pid for pid, log in logs.items() if "libmsdump_recorder.so" in log] == [launch.pid]


def test_plug_in_opened_by_a_thread_while_the_main_thread_lives_in_malloc(work):
    host = """
        #include <dlfcn.h>
        #include <pthread.h>
        #include <stdlib.h>
        static void* load(void* unused) {
            exit(((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "launch_once"))());
        }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, NULL, load, NULL);
            for (void* volatile block;; free(block)) block = malloc(5000);
        }
    """
    capture = work.run("sh", "-ec", f"for round in 1 2 3 4; do {build_plug_in_host(work, host)}; done")
    assert [launch.dumped for launch in capture.launches] == [True] * 4


def test_child_that_outlives_the_program_by_a_moment_is_captured(work):
    script = """
    parent_lives, held = os.pipe()
    if os.fork() == 0:
        os.close(held)
        os.read(parent_lives, 1)
        launch("orphan")
    """
    assert_as_printed(work.capture(LAUNCH_NAMED + script), work.stdout, 1)
    assert "warning" not in work.stderr


def test_child_that_stays_is_reported_and_goes_on_unharmed(work):
    script = work.script(LAUNCH_NAMED + '    launch("parent")\n    if os.fork() == 0: input(); launch("daemon")')
    command = warm_msdump("run", "--sim", "-o", "capture", "--", *script)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=work.folder, env=work.env, text=True, **pipes) as run:
        assert run.wait() == 0
        printed, summary = run.communicate("\n")
    assert [line.split()[0] for line in printed.splitlines()] == ["parent", "daemon"]
    assert "a child process was still running when the program ended" in summary
    assert list(map(name_of, msdump.Capture(work.folder / "capture").launches)) == ["parent"]


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch: pip install torch")
def test_torchrun_with_data_loader_workers(work):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    on_loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*torchrun, *on_loopback, PROGRAMS / "training_job.py"]
    capture = work.run(*command, flags=["--sim"], env={"GLOO_SOCKET_IFNAME": "lo"})
    assert_as_printed(capture, work.stdout, 2 * (1 + 4 + 4))
    assert len({launch.pid for launch in capture.launches}) == 2 * (1 + 2)
    for launch in capture.launches:
        assert name_of(launch).endswith(f"rank-{launch.rank}")
        assert launch.device == launch.rank
    assert "msdump: warning" not in work.stderr
