"""Lets a process go on after Frida has given up on it.

If the agent's thread does not report within 5 s, Frida fails and keeps the main thread in a ptrace stop for ever.
The thread has its own registers back by then, so it only has to be released.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import frida

from msdump._inject.tracee import release_thread


@contextmanager
def released_on_failure(pid: int) -> Iterator[None]:
    try:
        yield
    except frida.ProcessNotRespondingError:
        _release_from_fridas_thread(pid)
        raise


def _release_from_fridas_thread(pid: int) -> None:
    """Only the tracing thread can release a traced thread, so the release must run on Frida's thread.

    That thread runs the handler for a newly added device. Nothing ever connects to the device.
    """
    manager, address = frida.get_device_manager(), f"unused-{pid}.invalid"

    def release(_device: object) -> None:
        release_thread(pid)

    manager.on("added", release)
    try:
        manager.add_remote_device(address)
        manager.remove_remote_device(address)
    finally:
        manager.off("added", release)
