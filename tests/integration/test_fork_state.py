"""A forked child starts with what its parent had at the fork, whatever the parent does afterwards."""

MARKS = """
    long mstxRangeStartA(const char* message, void* stream) { static volatile long ranges; return ++ranges; }
    void mstxRangeEnd(long range) { static volatile long ended; ended += range; }
"""
# The parent's launch waits for msdump, which has therefore read the parent's later calls when the child starts.
SCRIPT = """
    def mark(name, *values):
        return call(name, *values, library="./libmarks.so")

    def launch(kernel):
        device = Device()
        device.launch(kernel, floats([1]), 1)
        ok(device.sync())

    first = mark("mstxRangeStartA", b"AT_FORK", 0)
    may_start, held = os.pipe()
    if os.fork() == 0:
        os.close(held)
        os.read(may_start, 1)
        launch("double_in_place")
        os._exit(0)
    mark("mstxRangeEnd", first)
    mark("mstxRangeStartA", b"LATER", 0)
    launch("nothing")
    os.close(held)
    os.wait()
"""


def test_child_is_in_the_range_that_was_open_at_the_fork(work):
    work.compile("libmarks.so", "-shared", "-fPIC", work.write("marks.c", MARKS))
    for mark, expected in {"AT_FORK": ["double_in_place"], "LATER": ["nothing"]}.items():
        capture = work.capture(SCRIPT, f"--mark={mark}")
        assert [launch.kernel for launch in capture.launches if launch.dumped] == expected
