"""Writing to the terminal. Names come from programs and captures, so control characters are shown, not obeyed."""

import json
import math
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# How Python holds a byte of a path that is not valid in the locale's encoding.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_SECONDS_BETWEEN_PROGRESS_LINES = 3


def wants_plain_text() -> bool:
    """Whether the user wants no colours, bold or animation, even on a terminal."""
    return bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], _with_bytes_spelled(text))


def _with_bytes_spelled(text: str) -> str:
    return _STRAY_BYTE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:x}", text)


def one_line(text: str) -> str:
    if text.isprintable():
        return text
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def say(message: str) -> None:
    """Prints one line of msdump's own. A line break in it can only come from a name, so it is escaped."""
    say_lines(one_line(message))


def say_lines(message: str) -> None:
    """Prints a message that quotes another tool's lines. A closed stderr must not change the exit status."""
    with suppress(OSError):
        click.echo(f"msdump: {printable(message)}", err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Never wraps or cuts a cell, so that the output also works with grep."""
    print_table_in_batches(header, [rows])


def print_table_in_batches(header: Sequence[str], batches: Iterable[Iterable[Sequence[object]]]) -> None:
    """Holds one batch at a time. A column widens from the batch that needs it."""
    header = list(map(one_line, header))
    widths = [len(title) for title in header]

    def padded(line: Sequence[str]) -> str:
        return "  ".join(map(str.ljust, line, widths)).rstrip()

    for position, rows in enumerate(batches):
        lines = [["-" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
        if lines:
            columns = zip(widths, zip(*lines, strict=True), strict=True)
            widths = [max(width, *map(len, column)) for width, column in columns]
        if position == 0:
            click.secho(padded(header), bold=True)
        if lines:
            click.echo("\n".join(map(padded, lines)))


def print_json(value: object, indent: int | None = 2) -> None:
    click.echo(json.dumps(_plain(value), indent=indent))


def _plain(value: Any) -> Any:
    """JSON has no NaN, infinity or complex numbers, so those become strings. Strict parsers refuse a stray byte."""
    if isinstance(value, str):
        return _with_bytes_spelled(value)
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    return value


def number(value: float | complex | None) -> str:
    if value is None:
        return "-"
    return str(value) if isinstance(value, int) else f"{value:.6g}"


def _would_mix_with_results() -> bool:
    """As in `msdump ... 2>&1 | tee log`, and in `msdump ... | less`, where both reach one screen."""
    try:
        results, remarks = os.fstat(sys.stdout.fileno()), os.fstat(sys.stderr.fileno())
    except (AttributeError, OSError, ValueError):
        return False
    is_piped = stat.S_ISFIFO(results.st_mode) or stat.S_ISSOCK(results.st_mode)
    return is_piped if sys.stderr.isatty() else os.path.samestat(results, remarks)


def progress_lines() -> Callable[[str], None]:
    """Reports work that goes on for seconds, in whole lines, since a program may share the terminal."""
    if _would_mix_with_results():
        return lambda _message: None
    last_call = last_line = -math.inf

    def report(message: str) -> None:
        nonlocal last_call, last_line
        now = time.monotonic()
        if now - last_call > _SECONDS_BETWEEN_PROGRESS_LINES:
            last_line = now
        elif now - last_line >= _SECONDS_BETWEEN_PROGRESS_LINES:
            last_line = now
            say(message)
        last_call = now

    return report


@contextmanager
def spinner() -> Iterator[Callable[[str], None]]:
    if wants_plain_text() or not (sys.stderr and sys.stderr.isatty()) or _would_mix_with_results():
        yield progress_lines()
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda message: status.update(Text(one_line(message)))
