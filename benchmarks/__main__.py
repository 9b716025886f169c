"""Prints the figures of docs/reference/performance.md. Name groups to run only those."""

import multiprocessing
import os
import platform
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version

import click

from benchmarks.harness import Row, rows_of

# Each is a module with `rows(folder, rounds)`.
GROUPS = (
    "operators",
    "tracing",
    "mappings",
    "dumping",
    "graphs",
    "start",
    "reading",
    "kernels",
    "matmul",
    "compiling",
    "memory",
)


def _figure(value: float) -> str:
    return f"{value:.3g}" if value < 1000 else f"{value:.0f}"


def _line(row: Row) -> str:
    cells = (
        row.work,
        f"{_figure(row.measured)} {row.unit}",
        f"{row.baseline_name}: {_figure(row.baseline)} {row.unit}",
        _figure(row.ratio),
        f"{row.bound} {row.goal:g}" + ": **missed**" * (not row.is_met),
    )
    return f"| {' | '.join(cells)} |"


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
@click.option("--rounds", default=5, type=click.IntRange(1), help="Each figure is the median of this many.")
def main(groups: tuple[str, ...], rounds: int) -> None:
    click.echo(f"{platform.machine()}, {os.cpu_count()} cores, Frida {version('frida')}\n")
    click.echo("| Work | msdump | Baseline | Ratio | Goal |\n|---|---|---|---|---|")
    for group in groups or GROUPS:
        # In a process of its own, since a command's peak memory starts from that of its parent.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            for row in process.submit(rows_of, group, rounds).result():
                click.echo(_line(row))


if __name__ == "__main__":
    main()
