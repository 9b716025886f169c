"""The page leads to the first NaN, and claims no more than the capture backs."""

import ml_dtypes
import numpy as np
import pytest
from playwright.sync_api import expect

from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._report import listing, nan_sightings, pictures
from msdump._report.comparisons import Comparison
from msdump._report.content import gather
from msdump._store.arrays import BATCH_ITEMS
from msdump._store.losses import Losses
from support.report_pages import (
    NAN_COLOUR,
    at_both_widths,
    canvas_texts,
    is_whole_on_screen,
    launch,
    listed,
    look_at,
    make_report,
    process,
    reads,
    row_of,
    selected_colour,
    tensor,
    write_launches,
    write_processes,
    writes,
)

ONES = np.ones((4, 8), np.float32)


def spoilt(value=np.nan, at=(1, 5), like=ONES):
    array = like.copy()
    array[at] = value
    return array


NANS, MASK = spoilt(), spoilt(-np.inf, (0, 2))
CLEAN = launch("clean", reads("x", ONES), writes("z", ONES))
MAKER = launch("maker", reads("x", ONES), writes("z", NANS))
HEIR = launch("heir", reads("x", NANS), writes("z", NANS))
MADE = "(maker) produced NaN in z at [1, 5]. Its input tensors were finite."
EARLIER = "The capture cannot rule out an earlier one."


@pytest.fixture(scope="module")
def late_nan(tmp_path_factory):
    """The NaN comes past the 200 launches that are drawn, in a kernel that ran before, and past 32 other tensors."""
    weights = [reads(f"w{number}", ONES[0]) for number in range(40)]
    clean, maker = launch("step", reads("x", ONES[0])), launch("step", *weights, writes("z", NANS))
    folder = tmp_path_factory.mktemp("late")
    return make_report(write_launches(folder / "a", *[clean] * 250, maker, HEIR, *[clean] * 20))


@at_both_widths
def test_the_first_nan_is_named_at_the_top_with_its_argument_and_index(late_nan, visit):
    top = visit(late_nan).locator("main > section").first
    expect(top).to_have_text(
        "First NaN Launch 0:250 (step) produced NaN in z at [1, 5]. Its input tensors were finite."
    )
    expect(top).to_be_in_viewport(ratio=1)
    top.get_by_role("link").click()
    expect(top.page.locator("#launch h2")).to_have_text("Launch 0:250 · step")
    expect(top.page.locator("#launch h2")).to_be_in_viewport()


@at_both_widths
def test_the_first_nan_is_marked_in_the_list_and_the_timeline(late_nan, visit):
    page = visit(late_nan)
    expect(page.locator("#launches .state")).to_contain_text(
        ["first NaN; produced NaN; dumped", "received NaN; dumped"]
    )
    assert is_whole_on_screen(row_of(page, "0:250").locator(".badge"))
    assert selected_colour(page) == NAN_COLOUR
    assert canvas_texts(page).count("first NaN") == 1


@at_both_widths
def test_the_first_nan_is_searchable(late_nan, visit):
    page = visit(late_nan)
    for query, ids in {"NaN": ["0:250", "0:251"], "first nan": ["0:250"], "received nan": ["0:251"]}.items():
        page.locator("#search").fill(query)
        expect(listed(page)).to_have_text(ids)


@at_both_widths
def test_the_first_nan_is_drawn_past_200_launches(late_nan, visit):
    page = visit(late_nan)
    expect(page.locator(".left-out")).to_contain_text("the tensors of 72 of 272 dumped launches")
    first = page.locator(".tensor").first
    expect(first.locator("h3")).to_have_text("zfloat32 [4, 8]")
    assert look_at(first.locator(".heat-map"), 5.5 / 8, 1.5 / 4) == (NAN_COLOUR, "[1, 5]\nNaN")
    expect(first.locator(".pointed")).to_have_attribute("title", "[1, 5]")


@at_both_widths
def test_the_first_nan_is_drawn_past_every_limit(tmp_path, monkeypatch, visit):
    monkeypatch.setattr(listing, "MAX_LISTED", 2)
    page = visit(make_report(write_launches(tmp_path / "a", *[CLEAN] * 5, launch("traced"), MAKER, HEIR), "--draw", 0))
    expect(listed(page)).to_have_text(["0:0", "0:1", "0:6"])
    expect(page.locator(".tensor .is-nan")).to_have_text("nan")
    expect(page.locator("#first-nan .limits")).to_have_text(
        f"{EARLIER} For 1 launch before 0:6, no tensors were saved."
    )


def answer(capture):
    """The title, then each launch's id with all that is said of it, then the limits."""
    nan = gather(capture._stored, Comparison(), [], 0, lambda _: None, Losses()).nan
    said = [" ".join([each.launch, each.text, *(text for _, text in each.lines)]) for each in nan.notices]
    return [nan.title, *said, " ".join(nan.limits)]


def maker_with(*tensors, **fields):
    return launch("maker", *tensors, writes("z", NANS), **fields)


UNSURE = "(maker) produced NaN in z at [1, 5]. Its input tensors were finite, as far as msdump can tell."
NOT_RULED_OUT = "This capture shows no NaN or infinity, but it cannot rule them out."
BIRTH_NOTE = reasons.MADE_NAN.given("z")
LARGE = spoilt(at=(1, 7), like=np.ones((2, BATCH_ITEMS), ml_dtypes.bfloat16))
# By name: the launches, and the answer. "..." stands for the rest of a text.
CASES = {
    "produced": ([CLEAN, MAKER, HEIR, launch("later")], ["First NaN", f"0:1 {MADE}", ""]),
    "received": (
        [launch("traced"), HEIR],
        [
            "First NaN",
            "0:1 (heir) received NaN in x at [1, 5], so an earlier launch or a copy put it there. "
            "It then wrote NaN in z at [1, 5].",
            f"{EARLIER} For 1 launch before 0:1, no tensors were saved.",
        ],
    ),
    "received, and produced later": (
        [HEIR, MAKER],
        ["First NaN", "0:0 (heir) received NaN...", f"0:1 {MADE} No earlier launch is seen to do so.", ""],
    ),
    "infinity": (
        [launch("k", writes("z", MASK))],
        ["First infinity", "0:0 (k) produced infinity in z at [0, 2]. Its input tensors were finite.", ""],
    ),
    "both kinds": (
        [launch("k", writes("z", spoilt(like=MASK)))],
        ["First NaN", "0:0 (k) produced NaN in z at [1, 5] and infinity at [0, 2]. Its...", ""],
    ),
    "a mask does not hide the NaN": (
        [launch("k", reads("mask", MASK), writes("z", ONES)), maker_with(reads("mask", MASK))],
        [
            "First NaN",
            "0:0 (k) received infinity in mask at [0, 2], so...",
            "0:1 (maker) received infinity in mask at [0, 2], so an earlier launch or a copy put it there. "
            "It then wrote NaN in z at [1, 5]. This is the first NaN; earlier launches show only infinity.",
            "",
        ],
    ),
    "in a later batch": (
        [launch("k", writes("z", LARGE))],
        ["First NaN", "0:0 (k) produced NaN in z at [1, 7]. Its input tensors were finite.", ""],
    ),
    "old memory in an output": (
        [launch("k", tensor("z", NANS, ONES, access="out"))],
        ["", "In this capture, the inputs and outputs of 1 launch hold no NaN or infinity."],
    ),
    "a new NaN beside an old one": (
        [launch("k", tensor("z", NANS, spoilt(at=(3, 3), like=NANS), access="out"))],
        ["First NaN", "0:0 (k) produced NaN in z at [3, 3]. Its input tensors were finite.", ""],
    ),
    "an output that may be unwritten": (
        [launch("k", tensor("z", NANS, 2 * NANS, access="out"))],
        ["First NaN", "0:0 (k) produced NaN in z at [1, 5]. Its input tensors were finite. Those elements of z...", ""],
    ),
    "an input with no type": (
        [maker_with(reads("x", NANS, dtype=None))],
        ["First NaN", f"0:0 {UNSURE} No type is known for x, so the report cannot look for NaN there.", ""],
    ),
    "an input that was cut": (
        [maker_with(reads("x", ONES, cut=True))],
        ["First NaN", f"0:0 {UNSURE} The capture has a gap: ...", ""],
    ),
    "overwritten in place": (
        [maker_with(tensor("x", NANS, ONES))],
        ["First NaN", f"0:0 {UNSURE} Before the launch, x held NaN or infinity...", ""],
    ),
    "inside a guessed size": (
        [maker_with(reads("x", NANS, size_source="allocation"))],
        [
            "First NaN",
            "0:0 (maker) wrote NaN in z at [1, 5]. It may only have passed that on, since there already was NaN in x "
            "at [1, 5]. The size of x is a guess, so that element may lie past its real end.",
            "",
        ],
    ),
    "written where two guessed sizes in a pool overlap": (
        [
            launch(
                "k",
                tensor("x", np.ones(9, np.float32), spoilt(at=8, like=np.ones(9, np.float32)), "allocation"),
                tensor("z", ONES[0], spoilt(at=0, like=ONES[0]), "allocation"),
                allocations=[fmt.Allocation(0, 1 << 40, pool=True)],
            )
        ],
        [
            "First NaN",
            "0:0 (k) produced NaN in z at [0]. Its input tensors were finite. The size of z is a guess...",
            "",
        ],
    ),
    "an input with a guessed type": (
        [launch("k", reads("x", NANS, type_source="guess"))],
        ["Possible NaN", "0:0 (k) may have received NaN in x at [1, 5]. The type of x is a guess, so...", ""],
    ),
    "a mask, and then launches that were not saved": (
        [launch("k", reads("mask", MASK)), launch("traced")],
        [
            "First infinity",
            "0:0 (k) received infinity in mask...",
            "The capture cannot rule out a NaN, or an earlier infinity. For 1 launch, no tensors were saved.",
        ],
    ),
    "inputs only, with no direction": (
        [launch("k", tensor("x", NANS))],
        ["Possible NaN", "0:0 (k) may have received NaN in x at [1, 5]. msdump does not know whether...", ""],
    ),
    "an input of an operator record": (
        [launch("k", tensor("x", NANS, type_source="operator record"))],
        ["First NaN", "0:0 (k) received NaN in x at [1, 5], so...", ""],
    ),
    "blind launches before it": (
        [
            launch("k", tensor("x", NANS, NANS)),
            launch("k", reads("x", ONES, dtype=None)),
            launch("k", tensor("z", ONES, access="out")),
            launch("k", reads("x", ONES, unfollowed=True)),
            launch("only recorded", not_run=True),
            MAKER,
        ],
        [
            "First NaN",
            f"0:5 {MADE}",
            f"{EARLIER} For 1 launch before 0:5, a tensor holds NaN or infinity that the kernel may not have read. "
            "For 1 launch before 0:5, a tensor has no known type, so it was not checked; give the types in a signature "
            "with -c. For 1 launch before 0:5, only the inputs were saved. "
            "For 1 launch before 0:5, the tensors were seen only in part; each launch lists its gaps.",
        ],
    ),
    "fingerprints": (
        [maker_with(reads("x", ONES), fingerprints=True)],
        ["First NaN", "0:0 (maker) produced NaN in z. Its input tensors were finite. Only a fingerprint of z...", ""],
    ),
    "--nan with trigger.dtype": (
        [launch("k", reason=reasons.NOT_TRIGGERED), launch("k", writes("z", NANS, dtype=None), notes=[BIRTH_NOTE])],
        [
            "First NaN or infinity",
            "0:1 (k) produced NaN or infinity in z. Its...",
            f"{EARLIER} For 1 launch before 0:1, the trigger was not met, so no tensors were saved. "
            "The run used --nan...",
        ],
    ),
    "no types at all": (
        [launch("k", writes("z", NANS, dtype=None))],
        ["", f"{NOT_RULED_OUT} For 1 launch, a tensor has no known type..."],
    ),
    "only traced": ([launch("k")], ["", ""]),
}


@pytest.mark.parametrize("case", CASES)
def test_the_page_claims_no_more_than_the_capture_backs(tmp_path, case):
    launches, expected = CASES[case]
    for text, wanted in zip(answer(write_launches(tmp_path / "a", *launches)), expected, strict=True):
        assert text.startswith(wanted[:-3]) if wanted.endswith("...") else text == wanted


@pytest.mark.parametrize(
    ("run", "doubt"),
    [
        ({"missed_launches": True}, "Some launches may be missing"),
        ({"exit_status": None}, "Some launches may be missing"),
        ({"graphs": [fmt.Graph(1, 0, {"k": 1}, executions=2)]}, "Graphs ran kernels that the capture does not list"),
    ],
)
def test_launches_that_the_capture_lacks_are_a_doubt(tmp_path, run, doubt):
    assert answer(write_launches(tmp_path / "a", CLEAN, **run))[-1].startswith(f"{NOT_RULED_OUT} {doubt}")


def test_a_large_tensor_that_recurs_is_searched_and_drawn_once(tmp_path, monkeypatch):
    calls = []

    def counting(function):
        return lambda arg, *rest, **named: calls.append(function.__name__) or function(arg, *rest, **named)

    monkeypatch.setattr(nan_sightings, "_scan_values", counting(nan_sightings._scan_values))
    monkeypatch.setattr(pictures, "value_picture", counting(pictures.value_picture))
    mask = spoilt(-np.inf, like=np.ones((2, BATCH_ITEMS // 8), np.float32))
    capture = write_launches(tmp_path / "a", *[launch("k", reads("mask", mask))] * 3)
    drawn = gather(capture._stored, Comparison(), [], 3, lambda _: None, Losses()).data["tensors"]
    assert (len(drawn), len(set(drawn.values())), calls) == (3, 1, ["_scan_values", "value_picture"])


def test_the_first_nan_of_all_processes_is_the_earliest(tmp_path):
    slow = process([launch("k"), maker_with(time_ns=5000), launch("k", time_ns=6000)])
    quick = process([CLEAN, CLEAN, MAKER, HEIR])
    assert answer(write_processes(tmp_path / "a", slow, quick))[1:] == [
        f"1:2 {MADE}",
        f"{EARLIER} For 1 launch before 1:2, no tensors were saved.",
    ]


def test_the_page_and_the_nan_trigger_name_the_same_launch_of_a_model(work, framework, visit):
    command = framework.command(steps=2, nan_at=1)
    (chosen,) = (each.id for each in work.run(*command, flags=["--nan"]).launches if each.dumped)
    page = visit(make_report(work.run(*command, flags=["--stacks"])))
    expect(page.locator("#first-nan")).to_contain_text(f"Launch {chosen} (rms_norm) produced NaN in")
    expect(page.locator("#first-nan .is-caller")).to_contain_text(
        f"model.py:{framework.line_of('model.py', 'rms_norm')}"
    )
    expect(page.locator("#first-nan .limits")).to_have_count(0)
    page.locator("#search").fill("received nan")
    expect(page.get_by_role("option")).to_contain_text(["mat_mul", "cast_down", "arg_max"])
