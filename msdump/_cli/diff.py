import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from msdump._cli.options import PATH, json_option, signatures_option
from msdump._cli.terminal import one_line, print_json, progress_lines
from msdump._diff.captures import compare_captures
from msdump._diff.result import Difference, Report, Tolerance
from msdump._diff.wording import paragraphs
from msdump._errors import MsdumpError
from msdump._store.capture import StoredCapture

_EXIT_STATUS = {"same": 0, "different": 1, "unchecked": 2}


@click.command()
@click.argument("folder_a", metavar="A", type=PATH)
@click.argument("folder_b", metavar="B", type=PATH)
@signatures_option
@click.option(
    "--rtol",
    type=float,
    default=0,
    metavar="X",
    help="The relative tolerance for tensors whose type is known [default: 0].",
)
@click.option(
    "--atol",
    type=float,
    default=0,
    metavar="X",
    help="The absolute tolerance for tensors whose type is known [default: 0].",
)
@json_option
def diff(folder_a: Path, folder_b: Path, config: Path | None, rtol: float, atol: float, as_json: bool) -> None:
    """Find the first launch that differs between two captures.

    A and B are capture folders. The command also names the cause. It exits with 0 if nothing differs, 1 if something
    differs, and 2 if the captures do not hold enough data to decide. Run `msdump manual diff` for more.
    """
    for flag, value in (("--rtol", rtol), ("--atol", atol)):
        if not 0 <= value < math.inf:
            raise MsdumpError(f"{flag} is {value}: give a finite number, 0 or more")
    captures = StoredCapture(folder_a, config), StoredCapture(folder_b, config)
    report = compare_captures(*captures, Tolerance(rtol, atol), progress_lines())
    if as_json:
        print_json(_report_facts(report))
    else:
        for paragraph in paragraphs(report):
            click.echo("\n".join(map(one_line, paragraph.lines)))
    click.get_current_context().exit(_EXIT_STATUS[report.verdict])


def _report_facts(report: Report) -> dict[str, Any]:
    differences = list(map(_difference_facts, report.differences))
    return {
        "verdict": report.verdict,
        "first": differences[0] if differences else None,
        "differences": differences,
        "pairs": report.pairs,
        "unmatched": dict(zip("ab", report.unmatched, strict=True)),
        "not_compared": [{"reason": reason, **asdict(group)} for reason, group in report.not_compared.items()],
        "ignored": [{"reason": reason, **asdict(group)} for reason, group in report.ignored.items()],
        "caveats": list(map(asdict, report.caveats)),
    }


def _difference_facts(difference: Difference) -> dict[str, Any]:
    clue = difference.clue
    launch = difference.a if difference.unmatched[0] else difference.b
    assert launch is not None
    writers = difference.writers and {
        side: writer.launch and {"launch": writer.launch.id, "certain": writer.certain}
        for side, writer in zip("ab", difference.writers, strict=True)
    }
    return {
        "a": difference.a and difference.a.id,
        "b": difference.b and difference.b.id,
        "cause": clue.cause,
        "kernel": launch.kernel,
        "kernel_name": launch.kernel_name,
        "operator": launch.operator,
        "api_name": launch.api_name,
        "rank": launch.rank,
        "message": clue.message,
        "arg": clue.args and clue.args[0].path[0],
        "fields": clue.fields,
        "writer": writers,
        "notes": clue.notes,
    }
