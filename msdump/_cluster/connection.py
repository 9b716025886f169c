"""Reaching a scheduler, and making sure that its workers can replay."""

import asyncio
import logging
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from dask.utils import parse_timedelta
from distributed import Client

from msdump._cluster.edition import edition, misfit, remote_call
from msdump._errors import MsdumpError

# They are two classes before Python 3.11.
TIMEOUTS = (TimeoutError, asyncio.TimeoutError)


def patience() -> float:
    """The seconds to wait for a scheduler or a worker. It is Dask's own setting, which is 30 s unless it is changed."""
    return float(parse_timedelta(dask.config.get("distributed.comm.timeouts.connect")))


def check_scheduler(scheduler: object) -> None:
    # Without an address, Dask would start a cluster of its own.
    if not (scheduler.strip() if isinstance(scheduler, str) else isinstance(scheduler, Client)):
        raise MsdumpError(
            f"{scheduler!r} is not a scheduler: give an address such as tcp://HOST:8786, or a distributed.Client"
        )
    if isinstance(scheduler, Client) and (scheduler.asynchronous or scheduler.status != "running"):
        raise MsdumpError(
            "the Dask client is closed or asynchronous: give an open, synchronous client, or the scheduler's address"
        )


@contextmanager
def connected(scheduler: str | Client) -> Iterator[Client]:
    """A client that the user made stays open."""
    if isinstance(scheduler, Client):
        yield scheduler
        return
    try:
        client = Client(scheduler.strip(), name="msdump", set_as_default=False)
    except Exception as error:
        raise MsdumpError(
            f"cannot reach a Dask scheduler at {scheduler} ({error}): give the address that `dask scheduler` prints"
        ) from error
    try:
        yield client
    finally:
        # While it tries to reach a lost scheduler, closing it would log a traceback. The reports name the cause.
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        try:
            client.close()
        finally:
            log.disabled = was_disabled


def machines_of_workers(client: Client) -> dict[str, str]:
    """The architecture of each worker, by its address. Raises MsdumpError if there is none, or if one is unfit."""
    try:
        client.wait_for_workers(1, timeout=patience())
    except TIMEOUTS:
        address = client.scheduler.address
        raise MsdumpError(f"the cluster has had no worker for {patience():g} s: run `dask worker {address}`") from None
    # This comes first, because the code of a function is only valid in one version of Python.
    own = platform.python_version_tuple()[:2]
    for worker, version in client.run(platform.python_version_tuple, on_error="ignore").items():
        if tuple(version[:2]) != own:
            raise MsdumpError(misfit(worker, f"Python {'.'.join(version[:2])}", f"Python {'.'.join(own)}"))
    machines = {}
    for worker, (has, machine) in client.run(remote_call(), edition(), "machine", on_error="ignore").items():
        if has != edition():
            raise MsdumpError(misfit(worker, has, edition()))
        machines[worker] = machine
    return machines
