"""Reasons are stored as codes, and become sentences where they are printed."""

import json
import shutil

import msdump
from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._journal.protocol import Refusal
from support.captures import VERSION_1, read_lines, write_lines


def test_capture_stores_codes_and_commands_print_sentences(work):
    capture = work.capture('device = Device()\ndevice.launch("crash", malloc(4))\ndevice.sync()')
    (launch,), (run,) = capture.launches, capture._stored.runs()
    assert launch._stored.record.reason == fmt.Reason("kernel-failed", status=507035)
    assert run.culprits == [fmt.Culprit(0, 0, "crash", fmt.Reason("failed", status=507035))]
    (listed,) = json.loads(work.msdump("ls", "capture", "--json"))["launches"]
    assert listed["reason"] == launch.reason == "the kernel failed with 507035 (ACL_ERROR_RT_VECTOR_CORE_EXCEPTION)"
    assert "launch 0:0 (crash) failed with 507035" in work.stderr


def test_warnings_and_notes_are_stored_as_codes_and_given_as_sentences(work):
    config = "kernels: {nothing: {args: [{name: a, dtype: int64}, {name: b, dtype: int64}]}, absent: {}}"
    capture = work.capture('Device().launch("nothing", 1)', config=config)
    (launch,), (run,) = capture.launches, capture._stored.runs()
    (note,) = launch._stored.record.notes
    assert (note.code, note.details[0], note.details[1].code) == ("of-kernel", "nothing", "signature-unused")
    assert run.warnings == [note, fmt.Reason("unmatched-signature", details=("absent",))]
    (words,) = launch.notes
    assert words.startswith("nothing: its signature was not used: ")
    assert f"warning: {words}" in work.stderr
    assert json.loads(work.msdump("show", "capture", 0, "--json"))["notes"] == [words]
    work.msdump("ls", "capture")
    assert "warning: the signature 'absent' matches none" in work.stderr


def test_sentences_of_version_1_are_given_as_they_stand(work):
    root = shutil.copytree(VERSION_1, work.folder / "old")
    run = next((root / "runs").iterdir())
    run.write_text(json.dumps(json.loads(run.read_text()) | {"warnings": ["an old {warning}"]}))
    first, *rest = read_lines(root)
    write_lines(root, [first | {"notes": ["an old {note}"]}, *rest])
    assert msdump.Capture(root).launches[0].notes == ["an old {note}"]
    work.msdump("ls", "old")
    assert "warning: an old {warning}" in work.stderr


def test_reasons_within_reasons_end_at_one_level():
    inner = reasons.OF_KERNEL.given("b", reasons.NEEDS_PEERS)
    assert reasons.sentence(reasons.OF_KERNEL.given("a", inner)) == "a: b: ?"


def test_no_two_reasons_share_a_code():
    codes = [each.code for each in vars(reasons).values() if isinstance(each, fmt.Reason)]
    assert sorted(codes) == sorted(reasons._SENTENCES)


def test_every_code_takes_any_details():
    for code in reasons._SENTENCES:
        text = reasons.sentence(fmt.Reason(code, -(1 << 63), 1e308, "x"))
        assert text
        assert "{" not in text


def test_text_from_a_capture_is_not_a_template():
    assert reasons.sentence(reasons.WRITE_FAILED.given(text="{status}")) == "writing the capture failed: {status}"


def test_unknown_code_is_named():
    assert "later-code" in reasons.sentence(fmt.Reason("later-code"))


def test_each_result_of_the_recorders_own_has_words():
    assert set(Refusal) == set(reasons._OWN_STATUSES)


def test_sentences_show_kernels_by_their_readable_names():
    symbol = "_Z5twiceILi64EEvPf"
    warning = reasons.OF_KERNEL.given(f"{symbol} (0:3)", reasons.NEEDS_PEERS)
    assert reasons.sentence(warning).startswith("twice<64> (0:3): it communicates")
    assert reasons.culprit_sentence(fmt.Culprit(0, 3, symbol, reasons.RUNNING_AT_END)).startswith(
        "launch 0:3 (twice<64>)"
    )
    assert reasons.sentence(reasons.UNMATCHED_SIGNATURE.given(symbol)).startswith(f"the signature '{symbol}'")
