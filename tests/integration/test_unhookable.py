"""A process that cannot be hooked runs as it would have, and the summary says why."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from support.flat_programs import FINISHED, RESULT, assert_unrecorded, build_programs, link_app, missed_launches
from support.workspace import MSDUMP

STRACE = ["strace", "-f", "-o", os.devnull]
GDB = ["gdb", "-nx", "-batch", "-return-child-result", "-ex", "run", "--args"]
VALGRIND = ["valgrind", "-q", "--tool=none"]
QEMU = [f"qemu-{platform.machine()}"]
# Older builds of ThreadSanitizer cannot start under some random layouts.
FIXED_LAYOUT = ["setarch", platform.machine(), "-R"]
WAITS_FIRST = f"""
    #include <stdio.h>
    #include <unistd.h>
    int launch_once(void);
    int main(void) {{
        dprintf(1, "%d\\n", getpid());
        getchar();
        return launch_once() ? 1 : {FINISHED};
    }}
"""
ENDS_FIRST_THREAD = f"""
    #include <dlfcn.h>
    #include <pthread.h>
    #include <stdlib.h>
    static pthread_t first;
    static void* go_on(void* unused) {{
        pthread_join(first, NULL);
        int (*launch_once)(void) = dlsym(dlopen("lib/libclient.so", RTLD_NOW), "launch_once");
        exit(launch_once() ? 1 : {FINISHED});
    }}
    int main(void) {{
        pthread_t second;
        first = pthread_self();
        pthread_create(&second, NULL, go_on, NULL);
        pthread_exit(NULL);
    }}
"""


@pytest.fixture(scope="module")
def work(shared_work):
    return build_programs(shared_work)


def limited(option):
    return ["sh", "-c", f'ulimit {option} && exec "$@"', "sh"]


def run_inside(work, wrapper, *command):
    """msdump itself runs inside the wrapper."""
    line = [*wrapper, *MSDUMP, "run", "-o", "capture", "--overwrite", "--", *command]
    result = subprocess.run(line, cwd=work.folder, env=work.env, capture_output=True, text=True)
    work.stdout, work.stderr = result.stdout, result.stderr
    assert result.returncode == FINISHED, result.stderr


def require(work, step):
    if subprocess.run(["./host", step], cwd=work.folder, capture_output=True).returncode != FINISHED:
        pytest.skip(f"this kernel cannot do {step}")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        pytest.param([*GDB, "./app"], "gdb process", id="gdb"),
        pytest.param([*STRACE, "./app"], "strace process", id="strace"),
        pytest.param([*STRACE, "./host", "meet-gate"], "strace process", id="strace-late-runtime"),
        pytest.param([*VALGRIND, "./app"], "inside valgrind", id="valgrind"),
        pytest.param([*QEMU, "./app"], "inside qemu-", id="qemu"),
        pytest.param(["./host", "no-sockets"], "has a seccomp filter", id="seccomp"),
        pytest.param([*limited("-v 60000"), "./app"], "ulimit -v", id="address-space"),
        pytest.param([*limited("-d 40000"), "./app"], "ulimit -d", id="data"),
        pytest.param([*limited("-n 16"), "./app"], "ulimit -n", id="open-files"),
        pytest.param([*STRACE, *limited("-f 0"), "./app"], "strace process", id="strace-and-file-size"),
    ],
)
def test_program_runs_unrecorded_and_the_cause_is_named(work, command, cause):
    assert len(work.run(*command, status=FINISHED).launches) == 0
    assert_unrecorded(work, cause)


def test_runtime_that_is_loaded_after_the_first_thread_has_ended(work):
    work.compile("headless", work.write("headless.c", ENDS_FIRST_THREAD), "-pthread", "-ldl")
    assert len(work.run("./headless", status=FINISHED).launches) == 0
    assert_unrecorded(work, "its first thread has ended")


@pytest.mark.parametrize("flags", [[], ["-static-libtsan", "-s"]], ids=["shared", "linked-in"])
def test_program_built_with_thread_sanitizer(work, flags):
    work.run(*FIXED_LAYOUT, link_app(work, "sanitized", "-fsanitize=thread", *flags), status=FINISHED)
    assert_unrecorded(work, "ThreadSanitizer")


@pytest.mark.parametrize("sanitizer", ["address", "leak", "undefined"])
def test_other_sanitizers_are_no_obstacle(work, sanitizer):
    app = link_app(work, "sanitized", f"-fsanitize={sanitizer}")
    assert work.run(*FIXED_LAYOUT, app, status=FINISHED).launches[0].dumped


def test_msdump_itself_under_strace(work):
    run_inside(work, STRACE, "./app")
    assert_unrecorded(work, "strace process")


def test_msdump_in_a_container_that_forbids_ptrace(work):
    run_inside(work, ["./host", "no-ptrace", "exec"], "./app")
    assert_unrecorded(work, "forbids msdump to use ptrace")


def test_filter_that_msdump_shares_is_no_obstacle(work):
    run_inside(work, ["./host", "no-key-rings", "exec"], "./app")
    assert "dumped 1" in work.stderr


def test_user_can_allow_a_filter_of_the_program(work):
    assert len(work.run("./host", "no-key-rings", status=FINISHED).launches) == 0
    assert_unrecorded(work, "MSDUMP_ALLOW_SECCOMP=1")
    (launch,) = work.run("./host", "no-key-rings", status=FINISHED, env={"MSDUMP_ALLOW_SECCOMP": "1"}).launches
    assert launch.dumped


def test_program_that_is_not_dumpable(work):
    without_privilege = ["setpriv", "--bounding-set=-sys_ptrace"] if os.geteuid() == 0 else []
    run_inside(work, without_privilege, "./host", "no-dumps")
    assert_unrecorded(work, "is not dumpable")


def test_program_in_another_network_namespace(work):
    apart = ["unshare", "--net"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("a network namespace is refused here")
    work.run(*apart, "./app", status=FINISHED)
    assert_unrecorded(work, "another network namespace")


def test_injection_that_fails_half_way(work):
    require(work, "no-new-code")
    work.run("./host", "no-new-code", status=FINISHED)
    assert_unrecorded(work, "the injection failed")


def test_process_that_dies_of_the_injection_is_not_passed_over(work):
    source = """
        #include <signal.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        void* __libc_calloc(size_t, size_t);
        // Its allocator tolerates no second thread.
        void* calloc(size_t count, size_t size) {
            if (syscall(SYS_gettid) != getpid()) kill(getpid(), SIGKILL);
            return __libc_calloc(count, size);
        }
        int launch_once(void);
        int main(void) { return launch_once(); }
    """
    work.run(link_app(work, "fragile", source=source), status=128 + 9)
    assert "ended while it was being hooked" in work.stderr
    assert "no process loaded" not in work.stderr


def test_wrappers_that_load_no_runtime_raise_no_alarm(work):
    script = "strace -f -o /dev/null $0 -Sc 'import ctypes' && gdb -nx -batch -ex run true && ./app"
    (launch,) = work.run("sh", "-c", script, sys.executable, status=FINISHED).launches
    assert launch.dumped
    assert "msdump: warning" not in work.stderr
    assert not missed_launches(work)


def test_processes_with_one_cause_share_a_warning_and_the_others_are_recorded(work):
    script = "./host no-sockets; ./host no-sockets; ./host no-sockets; ./app"
    assert len(work.run("sh", "-c", script, status=FINISHED).launches) == 1
    assert_unrecorded(work, "The same is true of 2 more processes")


def start(work, *command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, cwd=work.folder, text=True, **pipes)


@pytest.mark.parametrize(
    ("wrapper", "flags", "cause"),
    [
        pytest.param(STRACE, [], "strace process", id="strace"),
        pytest.param(VALGRIND, [], "inside valgrind", id="valgrind"),
        pytest.param(QEMU, [], "inside qemu-", id="qemu"),
        pytest.param(FIXED_LAYOUT, ["-fsanitize=thread"], "ThreadSanitizer", id="thread-sanitizer"),
        pytest.param(["./host", "no-sockets", "exec"], [], "has a seccomp filter", id="seccomp"),
        pytest.param(limited("-v 60000"), [], "ulimit -v", id="address-space"),
    ],
)
def test_attach_is_refused_and_the_program_goes_on(work, wrapper, flags, cause):
    with start(work, *wrapper, link_app(work, "waiting", *flags, source=WAITS_FIRST)) as program:
        work.msdump("attach", int(program.stdout.readline()), "-o", "refused", "--duration=0.1", status=125)
        assert cause in work.stderr
        assert program.communicate("\n")[0] == RESULT
    assert program.returncode == FINISHED
    assert not (work.folder / "refused").exists()


def libc_code(pid):
    maps = Path(f"/proc/{pid}/maps").read_text().splitlines()
    (bounds,) = [line.split()[0] for line in maps if "r-x" in line and "/libc.so" in line]
    start, end = (int(bound, 16) for bound in bounds.split("-"))
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        return os.pread(memory.fileno(), end - start, start)


def test_agent_that_never_answers_is_given_up(work):
    work.write("agent.js", "rpc.exports.install = () => new Promise(() => {});")
    injection = """
        import os, pathlib, sys
        from msdump._inject import injector
        from msdump._inject.processes import kill_with_children
        injector.ctypes.CDLL(None).prctl(injector._PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        injector._SECONDS_TO_INSTALL, injector.hooks_folder, injector.build_of = 2, pathlib.Path.cwd, len
        try:
            injector.inject(int(sys.argv[1]), {})
        except TimeoutError:
            print("given up", flush=True)
        kill_with_children(os.getpid())
    """
    with start(work, link_app(work, "waiting", source=WAITS_FIRST)) as program:
        command = [sys.executable, work.write("inject.py", injection), program.stdout.readline()]
        environment = work.env | {"TMPDIR": str(work.folder)}
        result = subprocess.run(command, env=environment, cwd=work.folder, stdout=subprocess.PIPE, text=True)
        assert (result.stdout, program.communicate("\n")[0]) == ("given up\n", RESULT)


@pytest.mark.parametrize(
    ("wrapper", "holder"),
    [
        pytest.param(STRACE, None, id="tracer-arrives-late"),
        pytest.param(["./host", "no-threads", "exec"], "unused", id="agent-never-starts-in-a-parked-thread"),
        pytest.param(["./host", "no-threads", "exec"], None, id="agent-never-starts"),
    ],
)
def test_injection_past_the_inspection_leaves_the_program_as_it_was(work, wrapper, holder):
    injection = f"""
        import os, sys
        from msdump._inject import injector
        from msdump._inject.processes import kill_with_children, status_of
        injector.ctypes.CDLL(None).prctl(injector._PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        injector._SECONDS_TO_ENTER = 120
        try:
            injector.inject(int(sys.argv[1]), {{}}, {holder!r})
        except Exception as error:
            tracer = status_of(int(sys.argv[1]))["TracerPid"]
            print(type(error).__name__, "holds it:", tracer in os.listdir("/proc/self/task"), flush=True)
        kill_with_children(os.getpid())
    """
    with start(work, *wrapper, link_app(work, "waiting", source=WAITS_FIRST)) as program:
        pid = int(program.stdout.readline())
        try:
            before = libc_code(pid)
            command = [sys.executable, work.write("inject.py", injection), str(pid)]
            result = subprocess.run(command, env=work.env | {"TMPDIR": str(work.folder)}, stdout=subprocess.PIPE)
            assert result.stdout.decode().strip() == "ProcessNotRespondingError holds it: False"
            is_restored = libc_code(pid) == before
            assert is_restored
        except AssertionError:
            os.kill(pid, 9)
            raise
        assert program.communicate("\n")[0] == RESULT
