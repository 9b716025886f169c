"""How the page shows a tensor."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from playwright.sync_api import expect

from msdump._report import pictures
from msdump._report.second_capture import SecondCapture
from support.report_pages import (
    at_both_widths,
    is_whole_on_screen,
    launch,
    look_at,
    make_report,
    reads,
    values_in,
    write_capture,
    write_launches,
    writes,
)


@pytest.fixture
def charts_for_all(monkeypatch):
    monkeypatch.setattr(pictures, "MAX_UNCHARTED", 0)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_tensors_are_drawn(tmp_path, report, visit, charts_for_all):
    largest = np.finfo(np.float64).max
    arrays = {
        "2 NaN": np.full(2, np.nan, np.float16),
        "1 infinite": np.array([-largest, largest, np.inf]),
        "max 18446744073709551615": np.array([2**64 - 2, 2**64 - 1], np.uint64),
        "min 5, max 5": np.array(3 + 4j, np.complex64),
        "mean 0.5": np.array([True, False]),
        "max 448": np.array([1, 448], ml_dtypes.float8_e4m3fn),
    }
    write_capture(tmp_path / "a", [("kernel", array) for array in arrays.values()])
    report("a", "--launch", 0)
    page = visit(tmp_path / "report.html")
    for summary in arrays:
        expect(page.locator("figure").last).to_contain_text(summary)
        page.locator("#launches").press("ArrowDown")


def test_one_bad_element_of_a_large_tensor_is_found_in_bounded_memory(tmp_path):
    array = np.zeros((2048, 8192), np.float32)
    clean = write_capture(tmp_path / "a", [("k", array)])
    array[2000, 130] = np.nan
    spoilt = write_capture(tmp_path / "b", [("k", array)])
    (unequal,) = SecondCapture(clean._stored, spoilt._stored, print).errors(clean.launches[0]._stored)
    tracemalloc.start()
    values = pictures.value_picture(spoilt.launches[0].args[0]._stored, "after")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    errors = pictures.error_picture(unequal)["map"]
    assert peak < array.nbytes
    assert sum(values["histogram"]["counts"]) == array.size - 1
    for drawn in (values["map"], errors):
        assert np.argwhere(np.reshape(drawn["cells"], (64, 64)) == pictures.NAN).tolist() == [[2000 // 32, 130 // 128]]


@pytest.mark.parametrize(
    ("array", "tip", "bin_tip"),
    [
        (np.array([12345, 0, 1e6], np.float32), "[0]\nvalue 12345", "0 to 20833.3: 2"),
        (np.array([1.0000001, 1.0000001], np.float32), "[0]\nvalue 1.0000001", "1: 2"),
        (np.full(2, 2**63 + 1, np.uint64), "[0]\nvalue 9223372036854775809", "9223372036854775809: 2"),
        (np.repeat(np.array([12345, 0, 1e6], np.int32), 8192).reshape(3, -1), "\nmean 12345", "0 to 20833.3: 16,384"),
    ],
)
def test_tooltips_show_true_values(tmp_path, report, visit, charts_for_all, array, tip, bin_tip):
    write_capture(tmp_path / "a", [("k", array)])
    report("a")
    figure = visit(tmp_path / "report.html").locator("figure").last
    assert look_at(figure.locator(".heat-map"), 0.1, 0.1)[1].endswith(tip)
    assert look_at(figure.locator(".histogram"), 0.01, 0.5)[1] == bin_tip


def test_a_signature_given_afterwards_types_the_tensors(tmp_path, report, visit):
    write_capture(tmp_path / "a", [("k", np.ones(2, np.float32).view(np.uint8))])
    (tmp_path / "types.yaml").write_text("kernels: {k: {args: [{name: ones, dtype: float32, shape: [2]}]}}")
    report("a", "-c", "types.yaml")
    expect(visit(tmp_path / "report.html").locator(".tensor")).to_contain_text("aftermin 1, max 1, mean 1")


@pytest.fixture(scope="module")
def small_tensors(tmp_path_factory):
    """The first two values of each tensor are neighbours in its type, and B has them the other way round."""
    folder = tmp_path_factory.mktemp("small")

    def write(name, order):
        arrays = {
            "single": np.array([1, 1 + 2**-23], np.float32),
            "half": np.array([1000, 1000.5], np.float16),
            "brain": np.array([1, 1 + 2**-7], ml_dtypes.bfloat16),
            "double": np.array([0.1, np.nextafter(0.1, 1)]),
            "long": np.array([2**63 - 2, 2**63 - 1]),
        }
        outputs = [writes(name, array[order]) for name, array in arrays.items()]
        matrix = reads("matrix", np.arange(24, dtype=np.float32).reshape(2, 12) / 7)
        return write_launches(folder / name, launch("k", *outputs, matrix))

    return make_report(write("a", [0, 1]), "--against", write("b", [1, 0]).path)


@at_both_widths
def test_small_tensors_show_their_values_with_digits_enough_to_tell_two_apart(small_tensors, visit):
    page = visit(small_tensors)
    expect(values_in(page.locator(".tensor:has(.errors) .values"))).to_have_text(
        [
            *("1", "1.0000001", "1000", "1000.5", "1", "1.0078125", "0.1", "0.10000000000000002"),
            *("9223372036854775806", "9223372036854775807"),
        ]
    )
    single = page.locator(".tensor", has_text="singlefloat32")
    expect(single).to_contain_text("min 1, max 1.0000001")
    expect(single.locator(".pairs td")).to_have_text(["[0]", "1", "1.0000001", "[1]", "1.0000001", "1"])
    cells = values_in(page.locator(".tensor", has_text="matrix"))
    assert np.array_equal(np.array(cells.all_inner_texts(), np.float32), np.arange(24, dtype=np.float32) / 7)
    expect(cells.nth(15)).to_have_attribute("title", "[1, 3]")
    assert is_whole_on_screen(page.locator(".elements table").last)
