"""Private sockets that processes of the program connect to."""

import errno
import os
import secrets
import socket
import struct
from collections.abc import Iterator

_CREDENTIALS = struct.Struct("iII")


def listen() -> tuple[socket.socket, str]:
    """An abstract name has no limit from the length of TMPDIR, and leaves nothing behind."""
    name = f"msdump-{secrets.token_hex(16)}"
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(f"\0{name}")
    listener.listen(socket.SOMAXCONN)
    return listener, name


def connections(listener: socket.socket) -> Iterator[tuple[socket.socket, int]]:
    """Each connection from our own user, with its pid, until the listener is shut down."""
    while True:
        try:
            connection, _ = listener.accept()
        except OSError as error:
            if error.errno == errno.EINVAL:
                return
            raise
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        pid, uid, _ = _CREDENTIALS.unpack(credentials)
        if uid == os.geteuid():
            yield connection, pid
        else:
            connection.close()
