"""`msdump try` and `msdump.testing`, on operator projects and kernels of our own."""

import json
import shlex
import shutil

import numpy as np
import pytest

import msdump
from msdump._try.options import TryOptions
from msdump._try.trying import try_cases
from msdump._try.wording import result_lines
from msdump.testing import Case, assert_cases, assert_replays, sizes
from support.workspace import KERNELS, REPOSITORY, Workspace

EXAMPLE = REPOSITORY / "examples" / "try"
ROW_SCALE = EXAMPLE / "op_kernel" / "row_scale.cpp"
SUM_LISTS = KERNELS / "tried" / "sum_lists" / "op_kernel" / "sum_lists.cpp"
PLAIN = KERNELS / "tried" / "plain.asc"


@pytest.fixture
def tried(tmp_path):
    def run(source, cases, **options):
        return try_cases(cases, TryOptions(source, **options), lambda: tmp_path / "failure")

    return run


def statuses(results):
    return [trial.outcome.status for trial in results.trials]


def text_of(results):
    return "\n".join(result_lines(results))


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("try"), None)
    work.msdump("try", ROW_SCALE, "--cases", f"{EXAMPLE}/cases.py:cases", "--shapes", 30, status=1)
    return work, work.stdout


def test_search_finds_the_planted_fault_and_shrinks_it(searched):
    lines = searched[1].splitlines()
    assert lines[0] == "rows=1, columns=400  different  (1 block, tiling key 0, launch 0:0)"
    assert "y: 400 of 400 elements differ" in lines[1]
    assert "  x must be a matrix that is not empty" in lines
    assert any(line.startswith("30 cases: ") and " refused" in line for line in lines)


def test_failure_is_a_capture_with_names_types_and_the_reference(searched):
    work, _ = searched
    (launch,) = msdump.Capture(work.folder / "msdump-try").launches
    x, bias, y = launch.args[:3]
    assert (launch.operator, launch.block_dim, launch.gaps) == ("RowScale", 1, [])
    assert (x.name, x.dtype, x.shape, bias.name, bias.before()) == ("x", "float32", (1, 400), "bias", None)
    assert np.isnan(y.before()).all()
    np.testing.assert_array_equal(y.after(), 2 * x.before())
    assert launch.tiling.fields == {"rows": 1, "columns": 400, "tile": 400, "factor": 2.0}
    assert "rows=1, columns=400" in work.msdump("show", "msdump-try", "0:0")
    work.msdump("check", "msdump-try")
    work.msdump("report", "msdump-try", "-o", "report.html")
    with pytest.raises(AssertionError, match="y: 400 of 400 elements differ"):
        assert_replays(launch)
    assert assert_replays(launch, source=ROW_SCALE, defines=["FIXED"]).verdict == "identical"


def test_printed_command_replays_the_failure(searched):
    work, output = searched
    assert "different" in work.msdump(*shlex.split(output.splitlines()[-1])[1:], status=1)


def test_fixed_kernel_passes_with_types_defaults_and_an_optional_input(capsys):
    @sizes(rows=range(1, 60), columns=range(1, 900), has_bias=[False, True])
    def cases(rows, columns, has_bias):
        x, bias = np.random.rand(rows, columns).astype(np.float16), np.ones(rows, np.float16)
        # The definition gives the factor, and the output's type.
        yield Case({"x": x, "bias": bias if has_bias else None}, expect={"y": x.astype(float) / 2 + has_bias})

    assert_cases(ROW_SCALE, cases, defines=["FIXED"], shapes=8)
    assert capsys.readouterr().out == "8 cases: 8 passed, 0 failed, 0 refused\n"


def test_json_and_exit_status_when_nothing_could_be_checked(searched):
    work, _ = searched
    work.write(
        "unchecked.py",
        """
        import numpy as np
        from msdump.testing import Case

        def cases():
            print("a remark")
            x = np.ones((2, 3), np.float32)
            yield Case({"x": x}, expect={"y": x / 2})
            yield Case({"x": x}, outputs={"y": x})
            yield Case({"x": x}, expect={"y": np.ma.masked_all_like(x)})
            yield Case({"x": x.astype(np.int8)}, expect={"y": x})
        """,
    )
    answer = json.loads(work.msdump("try", ROW_SCALE, "--cases", "unchecked.py:cases", "-o", "u", "--json", status=2))
    rows = [(each["status"], each["stage"], each["verdict"], each["ok"], each["launch"]) for each in answer["results"]]
    assert rows == [
        ("passed", "kernel", "identical", True, None),
        ("unchecked", "kernel", "unchecked", False, "0:0"),
        ("unchecked", "kernel", "unchecked", False, "0:1"),
        ("refused", "definition", "unchecked", False, None),
    ]
    counts = {"cases": 4, "passed": 1, "failed": 0, "refused": 1, "unchecked": 2, "shrinking": 0, "cut_short": False}
    assert (answer["summary"], answer["capture"]) == (counts, "u")
    assert [msdump.replay(each).verdict for each in msdump.Capture(work.folder / "u").launches] == ["unchecked"] * 2


def summing(count, mood=None, **attributes):
    part = np.arange(count, dtype=np.int32)
    attributes = {"half_extra": 5, "mood": mood} | attributes
    total = 3 * part + 10 + sum(attributes.get("extras", [100]))
    return Case({"parts": [part, part], "total": part}, {"total": total, "calls": np.array([8])}, attributes=attributes)


def test_operator_with_lists_work_in_place_and_code_elsewhere_in_its_project(tried):
    results = tried(SUM_LISTS, [summing(3), summing(9, extras=(1, 2)), summing(9, "workspace"), summing(0)])
    assert statuses(results) == ["passed"] * 4, text_of(results)
    assert (results.exit_status, results.capture) == (0, None)


def test_tiling_function_that_misbehaves_is_never_a_pass(tried):
    moods = ("refuse", "crash", "exit", "idle", "key", "hang")
    results = tried(SUM_LISTS, [summing(9, mood) for mood in moods], timeout=2)
    assert statuses(results) == ["refused"] + ["failed"] * 5
    assert {trial.outcome.stage for trial in results.trials} == {"tiling"}
    for words in (
        "returned the error",
        "crashed (Floating",
        "ended its process",
        "0 blocks",
        "key is 5",
        "running after 2 s",
    ):
        assert words in text_of(results)
    assert (results.exit_status, results.capture) == (1, None)


def test_crash_of_the_tiling_function_is_shrunk_and_refusals_alone_do_not_pass(tried):
    crashed = tried(SUM_LISTS, sizes(n=range(5, 9999), mood=["crash"])(lambda n, mood: summing(n, mood)), shapes=5)
    assert [trial.label for trial in crashed.shown] == ["n=5, mood=crash"]
    refused = tried(SUM_LISTS, sizes(n=range(5, 8))(lambda n: summing(n, "refuse")))
    assert refused.exit_status == 2
    assert "refused every case" in text_of(refused)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (summing(9, "missing"), r"need shared::for_another_chip\(unsigned int\)"),
        (summing(3, half_extra=None), "requires the attribute half_extra"),
        (summing(3, half_extra=1.5), "half_extra takes the type int, not 1.5"),
        (summing(3, colour=1), "'colour', which is not an attribute of the operator. The names are: mood, half_extra"),
        (Case(summing(3).inputs, attributes={"half_extra": 1}), "requires calls: give it in `expect`"),
    ],
)
def test_case_that_does_not_fit_the_operator(tried, case, words):
    with pytest.raises(msdump.MsdumpError, match=words):
        tried(SUM_LISTS, case)


def test_error_in_a_later_case_keeps_the_results_before_it(tried):
    results = tried(SUM_LISTS, [summing(3), summing(9, "missing")])
    assert (statuses(results), results.exit_status) == (["passed", "unchecked"], 2)
    assert "for_another_chip" in text_of(results)


def test_edited_host_code_is_built_again(tried, tmp_path):
    project = shutil.copytree(KERNELS / "tried", tmp_path / "project")
    source = project / SUM_LISTS.relative_to(KERNELS / "tried")
    assert statuses(tried(source, summing(9, "refuse"))) == ["refused"]
    (project / "common/src/arithmetic.cpp").write_text(
        "namespace shared { unsigned doubled(unsigned) { __builtin_abort(); } }"
    )
    assert "crashed (Aborted)" in text_of(tried(source, summing(3)))
    (project / "common/inc/shared/counting.h").unlink()
    with pytest.raises(msdump.MsdumpError, match=r"needs the header shared/counting.h.*--checkout"):
        tried(source, summing(3))


def shape(count, **line):
    return {"is_used": 1, "count": count, "line": {"slope": 2, "offsets": [10]} | line}


def clearing(count, expected, **more):
    return Case({"x": None, "zero": 0} | more, {"y": expected}, tiling=shape(count))


def test_template_with_values_and_a_struct_in_a_file_with_a_main(tried, tmp_path):
    x = np.arange(6, dtype=np.float32)
    inputs, y = {"x": x, "shift": -1, "shape": shape(6)}, 2.0 * np.arange(6) + [9, -1] * 3
    results = tried(PLAIN, [Case(inputs, {"y": y}), Case(inputs, {"y": y + 1}), Case(inputs, {"y": y + 1}, atol=1)])
    assert statuses(results) == ["passed", "failed", "passed"]
    assert results.replay_command[-2:] == ["--entry", "affine<float>"]
    (launch,) = msdump.Capture(results.capture).launches
    assert [(arg.name, arg.dtype) for arg in launch.args[1:3]] == [("y", "float32"), ("shift", "int16")]
    assert "count=6" in Workspace(tmp_path, None).msdump("show", results.capture, "0:0")


def test_unwritten_elements_cannot_pass_and_masked_ones_are_free(tried):
    zeros = np.zeros(8, np.uint8)
    poison, masked = np.array([0] * 7 + [0x5A], np.uint8), np.ma.masked_array(zeros, [0] * 7 + [1])
    cases = [clearing(8, zeros), clearing(7, zeros), clearing(7, poison), clearing(7, masked), clearing(6, masked)]
    assert statuses(tried(PLAIN, cases)) == ["passed", "failed", "failed", "passed", "failed"]


def test_empty_output_passes_only_if_the_kernel_leaves_it_alone(tried):
    empty = np.zeros(0, np.uint8)
    results = tried(PLAIN, [clearing(0, empty), clearing(200, empty)])
    assert statuses(results) == ["passed", "failed"]
    assert results.shown[0].outcome.fault[0] == "out-of-bounds-write"


def test_failure_from_pytest_names_the_case_and_the_capture(tmp_path):
    case = clearing(7, np.zeros(8, np.uint8))
    for _ in range(2):
        with pytest.raises(AssertionError) as caught:
            assert_cases(PLAIN, case, output=tmp_path / "out")
    assert "case 0  different" in str(caught.value)
    assert f"msdump replay {tmp_path / 'out'} --source" in str(caught.value)
    (launch,) = msdump.Capture(tmp_path / "out").launches
    assert launch.tiling.fields["line"] == {"slope": 2.0, "offsets": [10, 0]}
    with pytest.raises(msdump.MsdumpError, match="did not write"):
        assert_cases(PLAIN, case, output=tmp_path)


ONES = np.ones(2, np.float32)


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"shift": 1 << 15}, "cannot pass shift as int16: 32768 is out of range"),
        ({"shape": {"count": 2}}, "Shape has is_used, count, line"),
        ({"shape": shape(2, offsets=[1, 2, 3])}, "line.offsets must be a list of at most 2 values"),
        ({"shape": b"short"}, "takes shape by value: give named fields in a dict, or its 24 bytes"),
        ({"x": ONES.astype(float)}, "takes x as float32, but the case gives float64"),
        ({"z": ONES}, "'z', which is not a parameter of affine"),
    ],
)
def test_case_that_does_not_fit_the_kernel(tried, inputs, words):
    case = Case({"x": ONES, "shift": 0, "shape": shape(2)} | inputs, {"y": ONES}, entry="affine<float>")
    with pytest.raises(msdump.MsdumpError, match=words):
        tried(PLAIN, case)
