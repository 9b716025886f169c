"""Runs tests on an emulated aarch64 machine, against the aarch64 wheel."""

import argparse

from tests.aarch64.machine import DEFAULT_CPU, run_in_guest

DEFAULT_TESTS = (
    "tests/aarch64/guest_checks.py",
    "tests/integration/test_profile.py::test_kernels_on_two_streams_rank_by_their_time",
    "tests/integration/test_triggers.py::test_stack_names_the_c_line",
    "tests/integration/test_attach.py::test_runtime_opened_and_children_forked_after_the_attach",
)
# Only a net under a hung test.
SECONDS_PER_TEST = 900


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", default=DEFAULT_CPU, help="a processor that qemu knows")
    parser.add_argument("tests", nargs="*", default=DEFAULT_TESTS, help="files or tests, as pytest names them")
    options = parser.parse_args()
    reporting = ["-v", "--color=no", "--tb=short", "--durations=0", "--durations-min=5"]
    run_in_guest(["python3", "-m", "pytest", *reporting, f"--timeout={SECONDS_PER_TEST}", *options.tests], options.cpu)


if __name__ == "__main__":
    main()
