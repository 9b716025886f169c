"""Private sockets that processes of the program connect to."""

import errno
import os
import re
import secrets
import select
import socket
import struct
from collections.abc import Iterator

from msdump._inject.processes import descends_from

_CREDENTIALS = struct.Struct("iII")
_RETRY_MILLISECONDS = 10
_NAME = re.compile(rb"msdump-[0-9a-f]{32}")
_PID_DIGITS = 8


def listen(ancestor: int | None = None) -> tuple[socket.socket, str]:
    """Listens on an abstract name, which does not depend on the length of TMPDIR and leaves no file behind.

    The name ends with the pid whose descendants may connect as any user. By default that is msdump's own pid.
    """
    name = f"msdump-{secrets.token_hex(12)}{ancestor or os.getpid():0{_PID_DIGITS}x}"
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(f"\0{name}")
    listener.listen(socket.SOMAXCONN)
    return listener, name


def connections(listener: socket.socket) -> Iterator[tuple[socket.socket, int]]:
    """Yields each connection until the listener is shut down.

    It accepts only msdump's own user, and descendants that have changed from root to another user.
    """
    ancestor = int(listener.getsockname()[-_PID_DIGITS:], 16)
    while True:
        try:
            connection, _ = listener.accept()
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.EMFILE, errno.ENFILE):
                raise
            # With no descriptor to spare, the caller stays in the queue until another connection has closed.
            shutdown = select.poll()
            shutdown.register(listener, select.POLLHUP)
            if error.errno == errno.EINVAL or shutdown.poll(_RETRY_MILLISECONDS):
                return
            continue
        pid, uid = _peer(connection)
        if uid == os.geteuid() or (os.geteuid() == 0 and descends_from(pid, ancestor)):
            yield connection, pid
        else:
            connection.close()


def listener_named_in(text: bytes) -> int | None:
    """The pid of the msdump whose socket the text names, if it still listens."""
    if not (name := _NAME.search(text)):
        return None
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK) as probe:
        return None if probe.connect_ex(b"\0" + name[0]) else _peer(probe)[0]


def _peer(connection: socket.socket) -> tuple[int, int]:
    pid, uid, _ = _CREDENTIALS.unpack(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size))
    return pid, uid
