"""What the runtime does to the process that uses it, and its device processes."""

import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from msdump._paths import sim_home

PRELUDE = """
import ctypes, os, signal, sys
from support.probes import Device
from support.runtime import OUT
"""


@pytest.fixture
def host(probes):
    """Start a script in which `Device(sys.argv[1])` sets up the probe kernels."""
    started = []

    def start(script, environment=None):
        variables = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])} | (environment or {})
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script), probes]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen(command, env=variables, text=True, start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def output_of(process):
    # Device processes share the pipe, so this also waits for their end.
    output = process.communicate()[0]
    assert process.returncode == 0
    return output


def test_the_host_crashes_on_a_device_pointer(host):
    process = host("""
        import resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        address = Device(sys.argv[1]).zeros()
        print("allocated", flush=True)
        ctypes.string_at(address, 1)
    """)
    assert process.communicate()[0] == "allocated\n"
    assert process.returncode == -signal.SIGSEGV


def test_device_addresses_differ_between_processes(host):
    addresses = {int(output_of(host("print(Device(sys.argv[1]).zeros())"))) for _ in range(2)}
    assert len(addresses) == 2
    assert min(addresses) > 1 << 40


def test_the_program_never_meets_a_device_process(host):
    process = host("""
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        device = Device(sys.argv[1])
        device.start("call_abort", 0)
        device.hold()
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            print("no children", signal.sigpending())
    """)
    assert output_of(process) == "no children set()\n"


def test_a_device_process_inherits_little_and_ignores_ctrl_c(host):
    script = """
        signal.signal(signal.SIGINT, lambda *_: None)
        os.set_inheritable(os.open("/dev/zero", os.O_RDONLY), True)
        device = Device(sys.argv[1])
        hold = device.hold()
        print(hold.pid, flush=True)
        input()
        hold.release()
        print(device.SynchronizeDevice())
    """
    process = host(script, {"LD_PRELOAD": "libm.so.6", "KEPT": "yes"})
    kernel = Path("/proc", process.stdout.readline().strip())
    variables = (kernel / "environ").read_bytes().split(b"\0")
    assert b"KEPT=yes" in variables
    assert b"LD_PRELOAD=libm.so.6" not in variables
    files = {int(link.name): str(link.readlink()) for link in (kernel / "fd").iterdir()}
    assert files[0] == "/dev/null"
    assert all(name.startswith(("socket:", "/memfd:msdump-sim")) for number, name in files.items() if number > 2)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate("\n")[0] == "0\n"


def test_what_a_kernel_prints_is_out_when_the_launch_ends(host):
    process = host("""
        device = Device(sys.argv[1])
        device.start("greet", 42)
        device.SynchronizeDevice()
        print("host", flush=True)
    """)
    assert output_of(process) == "kernel says 42;host\n"


def test_an_endless_kernel_dies_with_a_killed_host_whose_child_lives_on(host):
    process = host("""
        Device(sys.argv[1]).hold()
        # Past the fork handlers, so the child keeps the sockets to the device.
        if ctypes.CDLL(None).syscall(220 if os.uname().machine == "aarch64" else 56, signal.SIGCHLD, 0, 0, 0, 0) == 0:
            os.close(1)
            os.read(0, 1)
            os._exit(0)
        print("running", flush=True)
        signal.pause()
    """)
    assert process.stdout.readline() == "running\n"
    process.kill()
    assert process.stdout.read() == ""


def test_no_library_has_a_guarded_static_on_which_a_forked_child_could_hang():
    libraries = sorted((sim_home() / "lib64").glob("*.so"))
    imports = subprocess.run(["nm", "-D", *libraries], capture_output=True, text=True, check=True).stdout
    assert "pthread_once" in imports
    assert "__cxa_guard_acquire" not in imports


def test_a_forked_child_starts_afresh_and_leaves_its_parent_alone(host):
    process = host("""
        device = Device(sys.argv[1])
        out, hold = device.zeros(), device.hold()
        if os.fork() == 0:
            print("inherited", device.SynchronizeDevice())
            own = Device(sys.argv[1])
            own_out = own.zeros()
            own.start("store", own_out, 1)
            print("child", own.SynchronizeDevice(), own.words(own_out), own.Free(out), own.ResetDevice(0), flush=True)
            os._exit(0)
        os.wait()
        device.start("store", out, 2)
        hold.release()
        print("parent", device.SynchronizeDevice(), device.words(out))
    """)
    assert output_of(process).splitlines() == ["inherited 107002", "child 0 [1] 107000 0", "parent 0 [2]"]


@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_FSIZE"])
def test_the_runtime_fits_itself_into_resource_limits(host, limit):
    process = host(f"""
        import resource
        resource.setrlimit(resource.{limit}, (3 << 30, 3 << 30))
        device = Device(sys.argv[1])
        out = device.zeros()
        device.start("store", out, 3)
        print(device.SynchronizeDevice(), device.words(out))
    """)
    assert output_of(process) == "0 [3]\n"
