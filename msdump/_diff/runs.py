"""Finds the facts about a capture's runs that limit what a comparison can prove."""

import signal
from collections.abc import Iterator

from msdump._diff.result import Caveat, Side
from msdump._reasons import culprit_sentence
from msdump._store.capture import StoredCapture
from msdump._store.upgrade import culprits_of

# As a shell gives them.
_SIGNAL_STATUSES = range(129, 129 + signal.SIGRTMAX)


def caveats_of(capture: StoredCapture, side: Side) -> Iterator[Caveat]:
    for run in capture.inspect(None):
        for culprit in culprits_of(run):
            yield Caveat(side, "culprit", culprit_sentence(culprit))
        if not run.has_ended:
            yield Caveat(side, "unfinished", "a run is still going or was interrupted, so launches may be missing")
        elif run.exit_status and run.exit_status in _SIGNAL_STATUSES:
            cause = f"status {run.exit_status}, which means signal {run.exit_status - 128}"
            yield Caveat(side, "killed", f"the program crashed or was killed, with {cause}")
        elif run.exit_status:
            yield Caveat(side, "exit-status", f"the program exited with status {run.exit_status}")
        if run.missed_launches:
            yield Caveat(side, "missed-launches", f"a run missed launches: `msdump ls {capture.path}` gives the cause")
        if run.dumps_graphs and any(graph.has_unlisted_executions for graph in run.graphs):
            yield Caveat(
                side, "unlisted-executions", "some kernels ran inside graphs, and these executions were not recorded"
            )
