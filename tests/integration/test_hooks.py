"""Getting into the program, whichever way it reaches its runtime."""

import sys

import pytest

from support.workspace import PROGRAMS

MAIN = "int launch_once(void); int main(void) { return launch_once(); }"


def build_client(work, *flags, optimisation="-O2"):
    (work.folder / "lib").mkdir()
    work.compile("lib/libflat.so", optimisation, "-shared", "-fPIC", PROGRAMS / "flat_runtime.c")
    source = PROGRAMS / "flat_client.c"
    work.compile("lib/libclient.so", *flags, "-shared", "-fPIC", source, "-Llib", "-lflat", "-Wl,-rpath,$ORIGIN")


def link(work, source, *flags):
    return work.compile("app", work.write("main.c", source), "-Llib", "-Wl,-rpath,$ORIGIN/lib", *flags)


def assert_increments(work, capture, count=1):
    assert work.stdout == "2 3 4 5\n" * count
    assert "warning" not in work.stderr
    assert len(capture.launches) == count
    for launch in capture.launches:
        (tensor,) = launch.args
        assert launch.kernel == "increment"
        assert (tensor.before().tolist(), tensor.after().tolist()) == ([1, 2, 3, 4], [2, 3, 4, 5])


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_linked_runtime_with_only_aclrt_names_and_no_optional_calls(work, optimisation):
    build_client(work, optimisation=optimisation)
    assert_increments(work, work.run(link(work, MAIN, "-lclient")))


def test_launch_from_a_library_constructor_before_main(work):
    build_client(work, "-DFROM_CONSTRUCTOR")
    assert_increments(work, work.run(link(work, "int main(void) {}", "-Wl,--no-as-needed", "-lclient")))


def test_plug_in_opened_late_through_the_programs_own_runpath_and_opened_again(work):
    build_client(work)
    source = """
        #include <dlfcn.h>
        int main(void) {
            for (int round = 0; round < 2; round++) {
                void* plug_in = dlopen("libclient.so", RTLD_NOW);
                if (!plug_in || ((int (*)(void))dlsym(plug_in, "launch_once"))()) return 1;
                dlclose(plug_in);
            }
        }
    """
    assert_increments(work, work.run(link(work, source, "-ldl")), count=2)


def test_program_built_with_address_sanitizer(work):
    build_client(work)
    app = link(work, MAIN, "-lclient", "-fsanitize=address")
    assert_increments(work, work.run(app, env={"ASAN_OPTIONS": "detect_leaks=0"}))


def test_programs_own_preload_is_kept(work):
    build_client(work)
    preload = work.compile("preload.so", "-shared", "-fPIC", work.write("preload.c", "int getuid(void) { return 77; }"))
    app = link(
        work, "int launch_once(void), getuid(void); int main(void) { return launch_once() + getuid(); }", "-lclient"
    )
    assert_increments(work, work.run(app, config=f"env: {{LD_PRELOAD: {preload}}}", status=77))


def test_launch_call_that_cannot_be_hooked_is_reported(work):
    source = """
        __attribute__((noinline)) static int hidden(volatile int* function) { return *function; }
        int aclrtLaunchKernel(volatile int* function) { return hidden(function); }
    """
    library = work.compile("libthunk.so", "-fno-ipa-sra", "-shared", "-fPIC", work.write("thunk.c", source))
    work.run(sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}')")
    assert "aclrtLaunchKernel could not be hooked" in work.stderr


@pytest.mark.parametrize(("job", "launches"), [("calls", 2), ("signals", 0)])
def test_forked_child_runs_none_of_fridas_code(work, job, launches):
    source = PROGRAMS / "child_without_frida.c"
    library = work.compile("libcramped.so", "-DLIBRARY", "-shared", "-fPIC", source)
    app = work.compile("app", source, library, "-pthread")
    assert len(work.run(app, job, flags=["--mode", "trace"]).launches) == launches
    assert "could not be hooked" not in work.stderr


def test_child_that_is_forked_while_a_library_is_being_hooked_can_load_another(work):
    runtime = work.compile("libflat.so", "-shared", "-fPIC", PROGRAMS / "flat_runtime.c")
    other = work.compile("libother.so", "-shared", "-fPIC", work.write("other.c", "int other;"))
    app = work.compile("app", "-D_GNU_SOURCE", PROGRAMS / "fork_while_loading.c", "-pthread", "-ldl")
    work.run(app, runtime, other, status=0)
    assert "loaded the runtime" in work.stderr


@pytest.mark.parametrize("flags", [[], ["--sim"]])
def test_program_without_a_runtime_is_said_to_be_so(work, flags):
    assert len(work.run("true", flags=flags).launches) == 0
    assert "no process loaded an Ascend runtime" in work.stderr
    assert ("add --sim" in work.stderr) == (not flags)


def test_program_that_closes_every_descriptor_is_still_captured(work):
    capture = work.capture("""
        os.closerange(3, 4096)
        device = Device()
        device.launch("double_in_place", floats([1]), 1)
    """)
    assert capture.launches[0].args[0].after().view("f4").tolist() == [2]


def test_threads_launch_at_once_and_each_launch_keeps_its_own_bytes(work):
    capture = work.capture("""
        import threading
        def worker(number):
            device = Device()
            for step in range(25):
                x = floats([100 * number + step])
                device.launch("double_in_place", x, 1)
                ok(device.sync())
                ok(acl.rt.free(x))
        threads = [threading.Thread(target=worker, args=[number]) for number in range(4)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
    """)
    assert [launch.id for launch in capture.launches] == [f"0:{number}" for number in range(100)]
    tensors = [launch.args[0] for launch in capture.launches]
    pairs = sorted((x.before().view("f4").item(), x.after().view("f4").item()) for x in tensors)
    assert pairs == [(100 * n + step, 200 * n + 2 * step) for n in range(4) for step in range(25)]


def test_journal_of_many_segments_loses_nothing(work):
    capture = work.capture(
        """
        device = Device()
        for number in range(300):
            device.launch("nothing", number, bytes([number % 256]) * 30000)
        ok(device.sync())
        """,
        "--mode=trace",
    )
    blocks = [launch.arg_block[:30008] for launch in capture.launches]
    assert blocks == [number.to_bytes(8, "little") + bytes([number % 256]) * 30000 for number in range(300)]


def test_torch_npu_sees_no_preload_of_ours_and_children_are_still_followed(work):
    build_client(work)
    reader = '#include <stdio.h>\n#include <stdlib.h>\nvoid look(void) { puts(getenv("LD_PRELOAD") ?: "unset"); }'
    work.compile("lib/libtorch_npu.so", "-shared", "-fPIC", work.write("torch.c", reader))
    child = link(work, MAIN, "-lclient").rename(work.folder / "child")
    parent = f'#include <stdlib.h>\nvoid look(void); int main(void) {{ look(); return system("{child}"); }}'
    app = link(work, parent, "-ltorch_npu")
    assert work.run(app).launches[0].dumped
    assert work.stdout.splitlines() == ["2 3 4 5", "unset"]
    work.run(app, config="env: {LD_PRELOAD: libm.so.6}")
    assert work.stdout.splitlines()[1].startswith("libm.so.6:")
