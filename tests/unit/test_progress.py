"""Progress is for a person who waits, so it stays out of results that go to another program."""

import os
import pty
import sys

import pytest

from msdump._cli import terminal


@pytest.mark.parametrize(
    ("results", "remarks", "is_shown"),
    [
        ("terminal", "terminal", True),
        ("file", "terminal", True),
        ("pipe", "file", True),
        ("pipe", "terminal", False),
        ("pipe", "pipe", False),
        ("file", "file", False),
    ],
)
def test_progress_stays_out_of_piped_results(tmp_path, monkeypatch, results, remarks, is_shown):
    said = []
    (screen, keyboard), (reader, writer) = pty.openpty(), os.pipe()
    with os.fdopen(keyboard, "w") as tty, os.fdopen(writer, "w") as pipe, (tmp_path / "log").open("w") as file:
        streams = {"terminal": tty, "pipe": pipe, "file": file}
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", streams[results])
            patch.setattr(sys, "stderr", streams[remarks])
            patch.setattr(terminal, "say", said.append)
            patch.setattr(terminal.time, "monotonic", iter(range(100)).__next__)
            report = terminal.progress_lines()
            for _ in range(5):
                report("working")
    os.close(screen)
    os.close(reader)
    assert said == ["working"] * is_shown
