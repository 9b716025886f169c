from typing import Any

import click

from msdump._cli.capture_options import capture_options, read_capture_options
from msdump._cli.options import integer_range
from msdump._cli.summary import summary_lines
from msdump._cli.terminal import progress_lines, say
from msdump._session.attach import record_running


@click.command()
@click.argument("pid", type=integer_range(1))
@capture_options
@click.option("--duration", type=float, metavar="SECONDS", help="Detach after this many seconds.")
def attach(pid: int, duration: float | None, **flags: Any) -> None:
    """Capture the kernel launches of a running program.

    msdump detaches when you press Ctrl-C, when --duration or --count is reached, or when the program ends. The program
    keeps running after msdump detaches.
    """
    if duration is not None and not duration > 0:
        raise click.UsageError("--duration must be more than 0 seconds")
    options = read_capture_options(**flags)

    run_stats = record_running(
        pid, options.folder, options.settings, options.if_exists, duration, progress_lines(), say
    )
    for line in summary_lines(run_stats, options.settings, options.folder):
        say(line)
