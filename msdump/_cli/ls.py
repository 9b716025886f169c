import json
from pathlib import Path
from typing import Any

import click

from msdump._acl.codes import describe_code
from msdump._cli.options import capture_argument, json_option, signatures_option
from msdump._cli.summary import graph_lines
from msdump._cli.terminal import print_table, say
from msdump._store.capture import Capture
from msdump._store.launch import Launch

_FIELDS = (
    *("id", "kernel", "api", "block_dim", "tiling_key", "dumped", "reason", "error", "synchronized"),
    *("host", "pid", "rank", "thread", "device", "stream", "time_ns", "graph"),
)


@click.command()
@capture_argument
@signatures_option
@json_option
def ls(folder: Path, config: Path | None, as_json: bool) -> None:
    """List the launches in a capture."""
    capture = Capture(folder, config)
    for run in capture._runs():
        for warning in run.warnings:
            say(f"warning: {warning}")
        for line in (*graph_lines(run.graphs), *run.culprits):
            say(line)
        if run.exit_status is None:
            say(f"warning: the run on {run.host} is still going or was cut short, so launches may be missing")
    if as_json:
        # A launch at a time, since there may be millions.
        click.echo('{"launches": [', nl=False)
        for position, launch in enumerate(capture.launches):
            click.echo(f"{',' if position else ''}\n  {json.dumps(launch_facts(launch))}", nl=False)
        click.echo("\n]}")
    elif not capture.launches:
        say(f"{folder} holds no launches")
    else:
        rows = (
            (launch.id, launch.kernel, launch.block_dim, launch.device, launch.rank, state_of(launch))
            for launch in capture.launches
        )
        print_table(("LAUNCH", "KERNEL", "BLOCKS", "DEVICE", "RANK", "STATE"), rows)


def launch_facts(launch: Launch) -> dict[str, Any]:
    return {field: getattr(launch, field) for field in _FIELDS}


def state_of(launch: Launch) -> str:
    if launch.dumped and launch.error is not None:
        return f"inputs only: the kernel failed with {describe_code(launch.error)}"
    if launch.dumped:
        return f"inputs only: {launch.reason}" if launch.reason else "dumped"
    return f"traced: {launch.reason}"
