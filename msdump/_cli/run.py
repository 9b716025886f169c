from typing import Any

import click

from msdump._cli.capture_options import capture_options, read_capture_options
from msdump._cli.summary import summary_lines
from msdump._cli.terminal import progress_lines, say
from msdump._session.run import record


@click.command(context_settings={"allow_interspersed_args": False})
@capture_options
@click.option("--sim", is_flag=True, help="Run the program on the simulated runtime, which needs no NPU.")
@click.argument("command", nargs=-1, metavar="-- PROGRAM [ARG]...")
def run(**flags: Any) -> None:
    """Run a program and capture its kernel launches.

    Write the program and its arguments after --. msdump exits with the program's exit status. Run `msdump manual
    capturing` for more.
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
