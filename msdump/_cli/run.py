from typing import Any

import click

from msdump._cli.capture_options import capture_options, read_capture_options
from msdump._cli.summary import summary_lines
from msdump._cli.terminal import progress_lines, say
from msdump._session.run import record


@click.command(context_settings={"allow_interspersed_args": False})
@capture_options
@click.option("--sim", is_flag=True, help="Run the program on the simulated runtime.")
@click.argument("command", nargs=-1, metavar="-- PROGRAM [ARG]...")
def run(**flags: Any) -> None:
    """Run a program and capture its kernel launches.

    The exit status is the program's.
    """
    options = read_capture_options(**flags)
    if not options.settings.command:
        raise click.UsageError("name the program after --, or under `command` in the session file")

    outcome = record(
        options.settings.command, options.folder, options.settings, options.if_exists, progress_lines(), say
    )
    for line in summary_lines(outcome.run_stats, options.settings, options.folder):
        say(line)
    raise SystemExit(outcome.exit_status)
