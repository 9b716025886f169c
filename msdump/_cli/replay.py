import itertools
import multiprocessing
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from msdump._cli.damage import going_past_damage
from msdump._cli.judging_options import judging_options
from msdump._cli.options import PATH, capture_argument, checkouts_option, integer_range, json_option, signatures_option
from msdump._cli.replay_report import print_ranking, print_report, print_sweep
from msdump._cli.terminal import print_json, progress_lines, say
from msdump._cluster.runner import cluster_runner
from msdump._config.settings import MAX_DEVICES
from msdump._errors import MsdumpError
from msdump._replay.choice import source_at
from msdump._replay.engines import ENGINES
from msdump._replay.findings import any_fails
from msdump._replay.junit import write_junit
from msdump._replay.kernel_choice import kernels_in_source
from msdump._replay.options import MAX_REPEAT, AnyPath, ReplayOptions, ignore_progress
from msdump._replay.report import ReplayReport
from msdump._replay.source_search import checkouts_at
from msdump._replay.suite import Runner, on_executor, replay_each
from msdump._replay.wording import details, totals
from msdump._store.arrays import open_npy
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._units import counted

_MAX_JOBS = 256
_FUNCTION = "FILE.py:FUNCTION"


def _assignments(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    given: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise click.BadParameter(f"write {option.metavar}, not {text!r}")
        if name in given:
            raise click.BadParameter(f"{name} is given twice: keep one")
        given[name] = value
    return given


@click.command()
@capture_argument
@click.argument("launch_ids", metavar="[LAUNCH]...", nargs=-1)
@click.option(
    "--engine",
    type=click.Choice(ENGINES),
    default="sim",
    help="Where to run the kernel: sim is the simulator on this CPU, and acl is the installed CANN [default: sim].",
)
@click.option(
    "--source",
    type=PATH,
    metavar="FILE",
    help="Compile this Ascend C source and run it instead of the captured kernel.",
)
@checkouts_option
@click.option("-I", "include_dirs", multiple=True, type=PATH, metavar="DIR", help="Search this folder for headers.")
@click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro for --source.")
@click.option("--entry", metavar="NAME", help="The entry or template instance to run from --source or --binary.")
@click.option("--binary", type=PATH, metavar="FILE", help="Run this compiled kernel instead of the captured kernel.")
@click.option("--model", metavar=_FUNCTION, help="Run this NumPy function instead of the kernel.")
@click.option(
    "--reference",
    metavar=_FUNCTION,
    help="Compare with the outputs of this NumPy function instead of the captured outputs.",
)
@click.option(
    "--set",
    "changes",
    multiple=True,
    callback=_assignments,
    metavar="NAME=VALUE",
    help="Change a value before the replay. NAME is an argument, tiling.FIELD or launch.block_dim. VALUE is a "
    "number, or FILE.npy for a tensor.",
)
@click.option(
    "--sweep",
    multiple=True,
    callback=_assignments,
    metavar="NAME=V1,V2",
    help="Replay every combination of these values. NAME is the same as for --set, or -DMACRO. With --costs, the "
    "fastest correct result is listed first.",
)
@click.option(
    "--repeat",
    type=integer_range(1, MAX_REPEAT),
    default=1,
    metavar="N",
    help="Run each launch N times, and check that the results are the same.",
)
@judging_options
@click.option("--strict", is_flag=True, help="Exit with 1 on any finding, as --fail-on note does.")
@click.option("--why", metavar="ARG[INDEX]", help="Show the instructions that computed this element of an output.")
@click.option(
    "--against-source",
    type=PATH,
    metavar="FILE",
    help="Also run this other version of the source, and find the first instruction whose results differ.",
)
@click.option("--costs", is_flag=True, help="Count bytes and instructions, and estimate the critical path.")
@click.option("--trace", type=PATH, metavar="FILE", help="Also write each core's pipes as a timeline for Perfetto.")
@click.option(
    "--distinct", is_flag=True, help="Replay only one launch for each combination of kernel, tiling and shapes."
)
@click.option(
    "-j", "--jobs", type=integer_range(1, _MAX_JOBS), default=1, metavar="N", help="Run N replays at the same time."
)
@click.option("--scheduler", metavar="ADDRESS", help="Replay on the Dask cluster that has this scheduler.")
@click.option("--junit", type=PATH, metavar="FILE.xml", help="Also write the results as JUnit XML.")
@click.option("--device", type=integer_range(0, MAX_DEVICES - 1), default=0, metavar="N", help="The device to use.")
@click.option(
    "--save", type=PATH, metavar="DIR", help="Save each result in DIR, with the replayed tensors as .npy files."
)
@click.option("--debug", is_flag=True, help="Open the launch in gdb, at the kernel's entry.")
@click.option(
    "--trust",
    is_flag=True,
    help="Allow a captured CPU kernel that someone else built. It is native code and runs with your permissions.",
)
@signatures_option
@json_option
def replay(
    folder: Path,
    launch_ids: tuple[str, ...],
    sweep: dict[str, str],
    strict: bool,
    distinct: bool,
    jobs: int,
    scheduler: str | None,
    junit: Path | None,
    save: Path | None,
    config: Path | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Run dumped launches again and compare their outputs.

    Without LAUNCH, every dumped launch is replayed. The command exits with 0 if every verdict is identical or close. It
    exits with 1 if a verdict is different or failed, or if a check finds an error such as a race. It exits with 2 if a
    launch could not be checked. Run `msdump manual replaying` for more.
    """
    if strict and how["fail_on"] not in (None, "note"):
        raise click.UsageError("--strict is the same as --fail-on note: give only one of them")
    how["fail_on"] = "note" if strict else how["fail_on"] or "error"
    if scheduler is not None and jobs > 1:
        raise click.UsageError("the cluster's workers decide how many replays run at a time: leave out --jobs")
    reports: list[ReplayReport] = []
    progress = progress_lines()
    options = ReplayOptions(**how, progress=lambda step: progress(f"{len(reports)} done; {step}"))
    options.check()
    cluster = None if scheduler is None else cluster_runner(scheduler, options)
    values = {name: [value.strip() for value in text.split(",") if value.strip()] for name, text in sweep.items()}
    _check_arrays(itertools.chain(how["changes"].values(), *values.values()))
    # Said when the command ends, after the verdicts.
    losses = click.get_current_context().with_resource(going_past_damage(status=None))
    launches = _chosen(StoredCapture(folder, config), launch_ids, options, losses)
    first_two = list(itertools.islice(launches, 2))
    launches = itertools.chain(first_two, launches)
    is_single = len(first_two) == 1 and not sweep
    if options.debug and not is_single:
        raise click.UsageError("--debug opens one launch: name it, and leave out --sweep")

    with _processes(1 if is_single else jobs) as pool:
        # A function of this process cannot be sent to another.
        options = replace(options, progress=ignore_progress) if pool else options
        runner = cluster or pool
        for report in replay_each(launches, options, runner=runner, distinct=distinct, sweep=values, save=save):
            if is_single and not report.ran and not junit:
                raise MsdumpError(report.reason)
            if not (as_json or sweep):
                print_report(report, reports[-1] if reports else None)
            if save and report.ran and not report.saved:
                say(f"the replay of launch {report.launch} produced no tensors to save")
            if options.trace:
                say(_trace_text(options.trace, report))
            reports.append(report)
            progress(f"{len(reports)} done")

    verdicts = Counter(report.verdict for report in reports)
    if as_json:
        print_json({"results": list(map(asdict, reports))})
    elif sweep and options.costs:
        print_ranking(reports)
    elif sweep:
        print_sweep(reports, options.engine)
    if len(reports) > 1 and not as_json:
        click.echo(totals(reports))
    if junit:
        write_junit(junit, str(folder), [(report, "\n".join(details(report))) for report in reports], options.fail_on)
    if any(any_fails(report.findings, options.fail_on) for report in reports):
        raise SystemExit(1)
    raise SystemExit(1 if verdicts["different"] or verdicts["failed"] else 2 if verdicts["unchecked"] or losses else 0)


def _trace_text(path: AnyPath, report: ReplayReport) -> str:
    if report.costs and report.costs.unchecked_estimate_ns is not None:
        return f"wrote {path}; open it in ui.perfetto.dev"
    return f"no trace was written: {report.costs.reason if report.costs else 'the launch did not run'}"


def _check_arrays(values: Iterable[str]) -> None:
    """Checks the .npy files first, because a damaged file would fail every launch."""
    for value in values:
        if value.lower().endswith(".npy") and (path := Path(os.path.expanduser(value))).exists():  # noqa: PTH111
            open_npy(path)


def _chosen(
    capture: StoredCapture, launch_ids: tuple[str, ...], options: ReplayOptions, losses: Losses
) -> Iterator[StoredLaunch]:
    """The capture is read twice, since a large one would not fit in memory."""
    if launch_ids:
        return iter([capture.launch(text) for text in launch_ids])
    capture.inspect(losses)
    counts: Counter[str] = Counter()
    operators = {}
    for launch in capture.launches.walk(losses):
        if launch.dumped:
            counts[launch.kernel] += 1
            operators[launch.kernel] = launch.operator
    if not counts:
        raise MsdumpError(f"{capture.path} has no dumped launch to replay: `msdump ls` gives the reasons")
    kernels = set(counts)
    if path := options.source or options.against_source:
        source = source_at(path, options)
        if options.checkouts:
            trees = checkouts_at(tuple(map(Path, options.checkouts)))
            source = replace(source, neighbours=trees.neighbours(source.path.absolute()))
        kernels = set(kernels_in_source(source, kernels, operators))
        if left_out := sum(count for kernel, count in counts.items() if kernel not in kernels):
            say(f"left out {counted(left_out, 'launch')} of kernels that {source.path} does not define")
    return (launch for launch in capture.launches.walk(Losses()) if launch.dumped and launch.kernel in kernels)


@contextmanager
def _processes(jobs: int) -> Iterator[Runner | None]:
    if jobs == 1:
        yield None
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"))
    try:
        yield partial(on_executor, pool)
    finally:
        pool.shutdown(cancel_futures=True)
