"""The entry point of this package. Dask is optional, so it is imported only when this module is used."""

import importlib
from functools import partial
from typing import TYPE_CHECKING

from msdump._errors import MsdumpError
from msdump._replay.options import ReplayOptions
from msdump._replay.suite import Runner

if TYPE_CHECKING:
    from distributed import Client


def cluster_runner(scheduler: "str | Client", options: ReplayOptions) -> Runner:
    """It connects when the first report is asked for."""
    if options.debug:
        raise MsdumpError("--debug opens gdb on this machine, so it cannot run on a cluster: leave out --scheduler")
    try:
        importlib.import_module("distributed")
    except ImportError as error:
        raise MsdumpError(
            f"replay on a cluster needs Dask ({error}): install msdump with its extra `cluster`, "
            "or run `pip install 'dask[distributed]'`"
        ) from error
    from msdump._cluster.client import reports_from
    from msdump._cluster.connection import check_scheduler

    check_scheduler(scheduler)
    return partial(reports_from, scheduler, options)
