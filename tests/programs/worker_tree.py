"""Starts a worker in every way there is. Each prints a line for its launch, which carries the worker's name.

With `early`, the parent has used the runtime before it starts them. With `late`, it has not opened it.
"""

import multiprocessing
import os
import shlex
import subprocess
import sys


def work(name):
    import target

    device = target.Device()
    device.launch("nothing", target.upload(name.encode()))
    target.ok(device.sync())
    os.write(1, f"{name} {os.getpid()}\n".encode())


def in_fork(action):
    if (child := os.fork()) == 0:
        action()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def command(name):
    return [sys.executable, __file__, name]


def start_workers():
    in_fork(lambda: work("fork"))
    in_fork(lambda: in_fork(lambda: work("grandchild")))
    in_fork(lambda: (work("before-exec"), os.execv(sys.executable, command("after-exec"))))
    assert os.waitpid(os.posix_spawn(sys.executable, command("posix_spawn"), os.environ), 0)[1] == 0
    subprocess.run(command("subprocess"), check=True)
    assert os.system(shlex.join(command("system"))) == 0
    subprocess.run(["bash", "-c", '(env nice "$@" | cat) & wait $!', "bash", *command("wrapper")], check=True)
    for method in ("fork", "spawn", "forkserver"):
        worker = multiprocessing.get_context(method).Process(target=work, args=[f"multiprocessing-{method}"])
        worker.start()
        worker.join()
        assert worker.exitcode == 0


if __name__ == "__main__":
    role = sys.argv[1]
    if role != "late":
        work(role)
    if role in ("early", "late"):
        start_workers()
        work("parent")
