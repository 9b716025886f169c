"""What the recorder remembers must end when its cause does."""

import pytest

from msdump import _reasons as reasons
from support.workspace import PROGRAMS

FAULT = 507035


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("pass", "ok(acl.rt.reset_device(0))", 0),
        ("pass", "fetch('aclrtResetDeviceForce', 0)", 0),
        ("context = fetch('aclrtCreateContext', OUT, 0)", "fetch('aclrtDestroyContext', context)", 0),
        ("ok(acl.rt.set_device(0))", "ok(acl.rt.reset_device(0))", FAULT),
        ("ok(acl.rt.set_device(1)); ok(acl.rt.set_device(0))", "ok(acl.rt.reset_device(1))", FAULT),
    ],
    ids=["reset", "forced reset", "destroyed context", "reset that only counts down", "reset of another device"],
)
def test_kept_error_ends_with_its_context_and_no_sooner(work, before, after, status):
    script = f"""
        device = Device()
        {before}
        device.launch_host("crash", floats([1]), stream=ok(acl.rt.create_stream()))
        {after}
        ok(acl.rt.set_device(0))
        print(status_of("aclrtSynchronizeDevice"))
    """
    (launch,) = work.capture(script, "--wait").launches
    assert (launch.error, work.stdout) == (FAULT, f"{status}\n")


def test_kernel_is_dumped_again_after_one_failed_connection(work):
    script = """
        import resource
        device, x = Device(), floats([1])
        device.launch_host("nothing", x)
        ok(device.sync())
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        device.launch_host("double_in_place", x, 1)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        device.launch_host("double_in_place", x, 1)
    """
    *_, missed, dumped = work.capture(script).launches
    assert (missed._stored.record.reason, dumped.dumped) == (reasons.UNREACHABLE, True)


def test_handle_that_a_reset_has_freed_is_ruled_on_again(work):
    runtime = work.compile("libresetting.so", "-O0", "-shared", "-fPIC", PROGRAMS / "resetting_runtime.c")
    source = """
        #include "acl/acl.h"
        int main(int count, char** names) {
            for (int index = 1; index < count; index++) {
                void *binary, *function;
                long args = 0;
                if (aclrtBinaryLoadFromFile("main.c", 0, &binary) ||
                    aclrtBinaryGetFunction(binary, names[index], &function) ||
                    aclrtLaunchKernelWithHostArgs(function, 1, 0, 0, &args, sizeof args, 0, 0) ||
                    aclrtResetDevice(0)) return 1;
            }
        }
    """
    program = work.compile("app", work.write("main.c", source), runtime)
    launches = work.run(program, "other", "wanted", "other", flags=["--kernel=wanted"]).launches
    assert [(each.kernel, each.dumped) for each in launches] == [("other", False), ("wanted", True), ("other", False)]
