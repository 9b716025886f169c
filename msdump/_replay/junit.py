"""Replay reports as JUnit XML."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from msdump._errors import MsdumpError
from msdump._replay.findings import Severity, any_fails
from msdump._replay.report import ReplayReport

_ELEMENTS = {"different": "failure", "failed": "error", "unchecked": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_junit(path: Path, capture: str, reports: Sequence[tuple[ReplayReport, str]], fail_on: Severity) -> None:
    """Each report comes with its details as text."""
    tags = [_tag_of(report, fail_on) for report, _ in reports]
    counts = Counter(tags)
    totals = {
        "tests": len(reports),
        "failures": counts["failure"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", {k: str(n) for k, n in totals.items()}, name=_text(capture))
    for (report, details), tag in zip(reports, tags, strict=True):
        name = " ".join([report.launch, *(f"{key}={value}" for key, value in report.swept.items())])
        case = ElementTree.SubElement(suite, "testcase", classname=_text(report.kernel), name=_text(name))
        if tag:
            message = _text(details.partition("\n")[0] or report.verdict)
            ElementTree.SubElement(case, tag, message=message).text = _text(details)
        elif details:
            ElementTree.SubElement(case, "system-out").text = _text(details)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    except OSError as error:
        raise MsdumpError(f"cannot write {path}: {error.strerror}") from error


def _tag_of(report: ReplayReport, fail_on: Severity) -> str | None:
    if not report.ran:
        return "error"
    is_failed_by_findings = any_fails(report.findings, fail_on) and report.verdict != "failed"
    return "failure" if is_failed_by_findings else _ELEMENTS.get(report.verdict)


def _text(text: str) -> str:
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
