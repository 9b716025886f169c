from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from msdump._cli.options import PATH, capture_argument, json_option, signatures_option
from msdump._cli.terminal import number, one_line, print_json, printable, say, spinner
from msdump._config.settings import MAX_DEVICES
from msdump._errors import CannotReplay, MsdumpError
from msdump._replay import replayer
from msdump._replay.engines import ENGINES
from msdump._replay.kernel_choice import Source, kernels_in_source
from msdump._replay.result import Mismatch, ReplayResult
from msdump._store.capture import Capture
from msdump._store.launch import Launch
from msdump._units import counted

_COLOURS = {
    "identical": "green",
    "close": "green",
    "different": "red",
    "failed": "red",
    "unchecked": "yellow",
}


@click.command()
@capture_argument
@click.argument("launch_ids", metavar="[LAUNCH]...", nargs=-1)
@click.option(
    "--engine",
    type=click.Choice(ENGINES),
    default="sim",
    help="sim: this CPU (default). acl: installed CANN.",
)
@click.option("--source", type=PATH, metavar="FILE", help="Run this Ascend C source in place of the captured kernel.")
@click.option("--model", metavar="FILE.py:FUNCTION", help="Run this NumPy function in place of the kernel.")
@click.option("--device", type=click.IntRange(0, MAX_DEVICES - 1), default=0, metavar="N", help="The device to use.")
@click.option("--save", type=PATH, metavar="DIR", help="Write the tensors after the replay as .npy files.")
@click.option(
    "--timeout",
    type=float,
    default=replayer.DEFAULT_TIMEOUT,
    metavar="SECONDS",
    help=f"How long a kernel may run [default: {replayer.DEFAULT_TIMEOUT:g}].",
)
@click.option("--trust", is_flag=True, help="Run a captured CPU kernel that someone else built.")
@signatures_option
@json_option
def replay(
    folder: Path,
    launch_ids: tuple[str, ...],
    save: Path | None,
    config: Path | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Run dumped launches again and compare their outputs.

    With no LAUNCH, every dumped launch is replayed. Exits with 0 if all are identical or close, 1 if one is
    different or failed, and 2 if one could not be checked.
    """
    capture = Capture(folder, config)
    launches = [capture.launch(text) for text in launch_ids] or [each for each in capture.launches if each.dumped]
    if not launches:
        raise MsdumpError(f"{folder} has no dumped launch to replay: `msdump ls` gives the reasons")
    if how["source"] and not launch_ids:
        kernels = kernels_in_source(Source(how["source"]), {launch.kernel for launch in launches})
        if left_out := sum(launch.kernel not in kernels for launch in launches):
            say(f"left out {counted(left_out, 'launch')} of kernels that {how['source']} does not define")
        launches = [launch for launch in launches if launch.kernel in kernels]
    reports = []
    for position, launch in enumerate(launches, 1):
        try:
            result = _replay_one(launch, f"{position} of {len(launches)}", how)
        except CannotReplay as error:
            if len(launches) == 1:
                raise
            reports.append(_report(launch, "unchecked", str(error)))
        else:
            reports.append(_report_of(result))
            if save and not result.save(save / launch.id.replace(":", "-")):
                say(f"launch {launch.id} left no tensors to save")
        if not as_json:
            _print_report(launch, reports[-1])

    verdicts = Counter(report["verdict"] for report in reports)
    if as_json:
        print_json({"results": reports})
    elif len(reports) > 1:
        click.echo(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    raise SystemExit(1 if verdicts["different"] or verdicts["failed"] else 2 if verdicts["unchecked"] else 0)


def _replay_one(launch: Launch, place: str, how: dict[str, Any]) -> ReplayResult:
    with spinner() as progress:
        return replayer.replay(launch, progress=lambda step: progress(f"{launch.id} ({place}): {step}"), **how)


def _report(launch: Launch, verdict: str, reason: str | None) -> dict[str, Any]:
    facts = {"launch": launch.id, "kernel": launch.kernel, "verdict": verdict, "reason": reason}
    return facts | {"mismatches": [], "findings": []}


def _report_of(result: ReplayResult) -> dict[str, Any]:
    return _report(result.launch, result.verdict, result.reason) | {
        "mismatches": [asdict(mismatch) for mismatch in result.mismatches],
        "findings": [asdict(finding) for finding in result.findings],
    }


def _print_report(launch: Launch, report: dict[str, Any]) -> None:
    verdict = click.style(report["verdict"], fg=_COLOURS[report["verdict"]], bold=True)
    click.echo(f"{launch.id}  {one_line(launch.kernel)}  {verdict}")
    for line in _details(launch, report):
        click.echo(f"  {printable(line)}")


def _details(launch: Launch, report: dict[str, Any]) -> Iterator[str]:
    reason = report["reason"] or ""
    if reason:
        yield from reason.splitlines()
    for fields in report["mismatches"]:
        mismatch = Mismatch(**fields)
        arg = launch.args[mismatch.arg]
        for index in mismatch.member:
            arg = arg.members[index]
        beyond = f" ({mismatch.beyond_tolerance} beyond tolerance)" * (mismatch.beyond_tolerance != mismatch.count)
        unit = "elements" if arg.dtype else "bytes"
        yield (
            f"{arg._label}: {mismatch.count} of {mismatch.total} {unit} differ{beyond}; "
            f"first at {list(mismatch.first_index)}: captured {number(mismatch.expected)}, "
            f"replayed {number(mismatch.actual)}; largest error {number(mismatch.max_error)}"
        )
    for finding in report["findings"]:
        if finding["message"] not in reason:
            yield f"{finding['kind']}: {finding['message']}"
