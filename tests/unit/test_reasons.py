"""Reasons are stored as codes, and become sentences where they are printed."""

import json

from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._journal.protocol import Refusal


def test_capture_stores_codes_and_commands_print_sentences(work):
    capture = work.capture('device = Device()\ndevice.launch("crash", malloc(4))\ndevice.sync()')
    (launch,), (run,) = capture.launches, capture._stored.runs()
    assert launch._stored.record.reason == fmt.Reason("kernel-failed", status=507035)
    assert run.culprits == [fmt.Culprit(0, 0, "crash", fmt.Reason("failed", status=507035))]
    (listed,) = json.loads(work.msdump("ls", "capture", "--json"))["launches"]
    assert listed["reason"] == launch.reason == "the kernel failed with 507035 (ACL_ERROR_RT_VECTOR_CORE_EXCEPTION)"
    assert "launch 0:0 (crash) failed with 507035" in work.stderr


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
