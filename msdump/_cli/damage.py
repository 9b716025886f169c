"""Tells the user which launches were lost because a capture is damaged."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from msdump._cli.terminal import one_line, say
from msdump._store.losses import Loss, Losses
from msdump._units import counted

_MAX_SAID = 5


def describe(loss: Loss) -> str:
    if not loss.count:
        return one_line(loss.problem)
    rest = loss.count - len(loss.launches)
    launches = f"launch{'es' * (loss.count > 1)} {', '.join(loss.launches)}" + f" and {rest} more" * bool(rest)
    return one_line(f"{launches}: {loss.problem}")


@contextmanager
def going_past_damage(status: int | None = 1) -> Iterator[Losses]:
    """Reports at the end which launches were skipped. If any were skipped, it exits with `status`."""
    losses = Losses()
    try:
        yield losses
    finally:
        for loss in losses.all[:_MAX_SAID]:
            say(f"{'skipped' if loss.count else 'warning:'} {describe(loss)}")
        if rest := losses.all[_MAX_SAID:]:
            say(f"skipped {counted(losses.count, 'launch')} in total: `msdump check` lists {len(rest)} more problems")
    if losses and status:
        click.get_current_context().exit(status)
