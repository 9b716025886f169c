"""The least that Frida needs to run a program with a script inside it."""

import sys
import threading

import frida

if __name__ == "__main__":
    ended = threading.Event()
    pid = frida.spawn([*sys.argv[1:]])
    session = frida.attach(pid)
    session.on("detached", lambda *_: ended.set())
    session.create_script("Process.id;").load()
    frida.resume(pid)
    sys.exit(not ended.wait(60))
