from dataclasses import asdict

import click

from msdump._cli.options import json_option
from msdump._cli.terminal import print_json, print_table, spinner
from msdump._health import checks


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check that this machine can capture and replay.

    The exit status is 1 if something that msdump needs is broken.
    """
    with spinner() as progress:
        progress("checking")
        results = list(checks())
    if as_json:
        print_json({"checks": [asdict(result) for result in results]})
    else:
        print_table(("CHECK", "STATUS", "DETAIL"), [(r.name, r.status, r.detail) for r in results])
    raise SystemExit(int(any(result.status == "failed" for result in results)))
