"""`msdump try` gives no clean answer that its cases cannot back, and it keeps no stale build."""

import shutil

import numpy as np
import pytest

import msdump
from msdump._try.file_cache import Built, cached_by_files
from msdump._try.options import TryOptions
from msdump._try.trying import try_cases
from msdump._try.wording import as_json, result_lines
from msdump.testing import Case, assert_cases, sizes
from support.workspace import KERNELS, REPOSITORY

DOUBTFUL = KERNELS / "tried" / "doubtful.cpp"
HONEST, STOPS_EARLY, READS_WORKSPACE, SPOILS_INPUT, GIVES_ZEROS = range(5)


@pytest.fixture
def tried(tmp_path):
    def run(cases, source=DOUBTFUL, **options):
        results = try_cases(cases, TryOptions(source, **options), lambda: tmp_path / "failure")
        return results, "\n".join(result_lines(results))

    return run


def case(count, way=HONEST, z=1.0, *, y_masked=False, **more):
    x, z = np.full(count, 1 << 30, np.int32), np.full(count, z, np.float32)
    inputs = {"x": x, "z": z, "count": count, "way": way}
    return Case(inputs, {"y": np.ma.masked_array(x, y_masked), "z": z}, workspace=64, **more)


@pytest.mark.parametrize(
    ("weak", "weakness", "status_when_fixed"),
    [
        (case(0), "empty", 0),
        (case(2, z=np.nan, y_masked=True), "nan", 0),
        (case(2, GIVES_ZEROS, 1e-6), "tolerance", 2),
        (case(2, GIVES_ZEROS, rtol=1), "tolerance", 2),
    ],
)
def test_passes_that_prove_little_are_not_enough(tried, weak, weakness, status_when_fixed):
    results, text = tried(sizes(n=[0])(lambda n: weak))
    assert as_json(results)["results"][0]["weakness"] == weakness
    assert (results.exit_status, "No case shows" in text) == (2, True)
    results.is_search = False
    assert results.exit_status == status_when_fixed


def test_work_in_place_that_rightly_changes_nothing_is_no_error(tried):
    x, z = np.zeros(2, np.int32), np.ones(2, np.float32)
    idle = Case({"x": x, "y": None, "z": z, "count": 0, "way": 0}, {"z": z}, workspace=64)
    results, text = tried([idle, case(2)])
    assert (results.exit_status, text) == (0, "2 cases: 2 passed, 0 failed, 0 refused")
    assert results.trials[0].outcome.weakness == "unchanged"
    assert tried(idle)[0].exit_status == 2


@pytest.mark.parametrize(
    ("wrong", "kind"),
    [
        (case(2, SPOILS_INPUT), "input-written"),
        (case(2, READS_WORKSPACE), "uninitialized-workspace"),
        (case(51, STOPS_EARLY, atol=1 << 30), "unwritten-output"),
    ],
)
def test_right_outputs_do_not_excuse_these_and_the_capture_fails_too(tried, wrong, kind):
    results, _ = tried(wrong)
    assert (results.exit_status, results.shown[0].outcome.fault[0]) == (1, kind)
    assert " --fail-on warning" in " ".join(results.replay_command)
    replayed = msdump.replay(results.capture, atol=wrong.atol, fail_on="warning")
    assert (replayed.ok, [each.kind for each in replayed.findings]) == (False, [kind])


def test_a_warning_reaches_pytest():
    x = np.ones(2, np.int32)
    short = Case({"x": x, "z": x.view("f4"), "count": 2, "way": 0}, {"y": x[:1]}, workspace=64)
    with pytest.warns(UserWarning, match=r"(?s)padding-write.*1 passed \(1 with warnings\)"):
        assert_cases(DOUBTFUL, short)


def test_shrinking_does_not_slide_to_another_wrong_result(tried):
    results, _ = tried(sizes(n=range(1, 80))(lambda n: case(n, STOPS_EARLY)), shapes=3)
    assert sorted(trial.label for trial in results.shown) == ["n=1", "n=51"]


def test_a_late_error_in_the_function_keeps_the_failure_before_it(tried):
    def cases():
        yield case(2, GIVES_ZEROS)
        raise ValueError("too late")

    results, text = tried(cases)
    assert [trial.outcome.status for trial in results.trials] == ["failed", "unchecked"]
    assert "ValueError: too late" in text
    assert results.capture


def test_a_reference_that_is_no_array_is_the_mistake_of_the_case(tried):
    with pytest.raises(msdump.MsdumpError, match="expects None for y: check that your reference returns"):
        Case({}, {"y": None})
    with pytest.raises(msdump.MsdumpError, match="`entry` of a Case is 3"):
        Case({}, entry=3)
    good = case(2)
    with pytest.raises(msdump.MsdumpError, match="takes y as one tensor of int32"):
        tried(Case(good.inputs, {"y": (good.inputs["x"],)}))


def test_a_capture_that_has_lost_its_run_is_not_replaced(tried, tmp_path):
    tried(case(2, GIVES_ZEROS))
    shutil.rmtree(tmp_path / "failure" / "runs")
    with pytest.raises(msdump.MsdumpError, match="did not write"):
        tried(case(2, GIVES_ZEROS))


def test_a_file_that_changes_during_its_build_is_built_again(tmp_path):
    (path := tmp_path / "header").write_bytes(b"old")

    def build():
        text = path.read_bytes()
        # Until the file system's coarse clock has moved on.
        first = path.stat().st_ctime_ns
        while text == b"old" and path.stat().st_ctime_ns < first + 30_000_000:
            path.write_bytes(b"new")
        return Built(text, [str(path)])

    assert [cached_by_files([str(path)], build).data for _ in range(2)] == [b"old", b"new"]


def test_new_files_in_a_project_are_noticed(tried, tmp_path):
    project = shutil.copytree(KERNELS / "tried", tmp_path / "project")
    source, ones = project / "sum_lists/op_kernel/sum_lists.cpp", np.ones(9, np.int32)
    attributes = {"half_extra": 0, "mood": "missing", "extras": []}
    needy = Case(
        {"parts": [ones, ones], "total": ones}, {"total": 3 * ones, "calls": np.array([8])}, attributes=attributes
    )
    with pytest.raises(msdump.MsdumpError, match="for_another_chip"):
        tried(needy, source)
    (project / "common/src/more.cpp").write_text(
        "namespace shared {\nunsigned for_another_chip(unsigned) { return 0; }\n}"
    )
    assert tried(needy, source)[0].exit_status == 0
    (nearer := project / "sum_lists/op_host/shared").mkdir()
    (nearer / "counting.h").write_text("#error nearer\n")
    with pytest.raises(msdump.MsdumpError, match="#error nearer"):
        tried(needy, source)


def test_host_code_elsewhere_that_counts_on_the_build_and_the_libraries_of_cann(tried, tmp_path):
    project = shutil.copytree(REPOSITORY / "examples/try", tmp_path / "project")
    host = (project / "op_host").rename(project / "host") / "row_scale.cpp"
    host.write_text(
        host.read_text()
        + """
        #include "register/device_op_impl_registry.h"
        DEVICE_IMPL_OP_OPTILING(RowScale).Tiling(nullptr);
        bool RegisterWithCann(const char*);
        static const bool registered = RegisterWithCann(OPS_UTILS_LOG_SUB_MOD_NAME OPS_UTILS_LOG_PACKAGE_TYPE);
        """
    )
    x, source = np.ones((1, 400), np.float32), project / "op_kernel/row_scale.cpp"
    results, _ = tried(Case({"x": x}, {"y": x / 2}), source, host_sources=[host], operator="row_scale")
    assert results.shown[0].outcome.report.verdict == "different"
    assert msdump.replay(results.capture, source=source, defines=["FIXED"]).ok
