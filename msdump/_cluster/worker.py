"""A task on a Dask worker: it fetches what a replay needs, runs that in a child process, and sends the files back.

A child keeps the user's model out of the worker, which lives on for other runs and may not fork.
"""

import os
import pickle
import platform
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from distributed import Reschedule, get_client, get_worker

from msdump._cluster.channel import Line
from msdump._cluster.messages import JOB_FILE, PROBLEM_FILE, REPORT_FILE, RESULTS, Answer, Deliver, Fetch
from msdump._cluster.parcel import Item, Order
from msdump._cluster.shelf import Shelf
from msdump._errors import MsdumpError
from msdump._format import CHUNK_BYTES
from msdump._user_folders import cache_folder, make_private

MAX_OUTPUT_BYTES = 1 << 20
_SECONDS_BETWEEN_CHECKS = 1

# One process may hold several workers.
_shelves: dict[Path, Shelf] = {}
_shelves_lock = threading.Lock()


def machine() -> str:
    return platform.machine()


def tidy() -> None:
    """Tensors are private, so they do not stay on a worker after the run."""
    with _shelves_lock:
        for shelf in _shelves.values():
            shelf.trim(0)


def replay(server: str, task: int, pickled_order: bytes) -> bytes:
    worker = get_worker()
    try:
        answer = _replay(server, task, pickle.loads(pickled_order))
    except MsdumpError as error:
        answer = Answer(problem=str(error))
    except OSError as error:
        answer = Answer(
            problem=f"the worker {worker.address} failed: {error}. It needs room in {worker.local_directory}"
        )
    return pickle.dumps(answer)


def _replay(server: str, task: int, order: Order) -> Answer:
    worker = get_worker()
    if order.machine not in (None, machine()):
        raise MsdumpError(
            f"the kernel is native code for {order.machine}, and the worker {worker.address} is {machine()}: "
            "give the kernel's source with --source, and each worker builds it"
        )
    key = worker.get_current_task()

    def check() -> None:
        if (state := worker.state.tasks.get(key)) is None or state.state == "cancelled":
            raise Reschedule

    home = Path(worker.local_directory, "msdump").resolve()
    make_private(home)
    with _shelves_lock:
        shelf = _shelves.setdefault(home, Shelf(home))
    with ExitStack() as stack:
        stack.push(lambda kind, _error, _trace: shelf.trim(0) if kind is Reschedule else None)
        line = stack.enter_context(closing(Line(get_client(), server, check)))

        def fetch(items: list[Item]) -> list[bytes]:
            return list(line.ask(Fetch(task, items)))

        files, tensors = (stack.enter_context(shelf.holding(each, fetch)) for each in (order.files, order.tensors))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=home, ignore_cleanup_errors=True)))
        (folder / JOB_FILE).write_bytes(order.job)
        status, output = _run_child(folder, [tensors, files], _environment(folder, home), check)
        output = output.replace(str(files), "")
        if (folder / REPORT_FILE).exists():
            _deliver(line, task, folder / RESULTS)
            return Answer((folder / REPORT_FILE).read_bytes(), attempt=line.name, output=output)
        if (folder / PROBLEM_FILE).exists():
            return Answer(problem=os.fsdecode((folder / PROBLEM_FILE).read_bytes()), output=output)
        return Answer(problem=f"the replay on the worker {worker.address} ended with status {status}", output=output)


def _environment(folder: Path, home: Path) -> dict[str, str]:
    environment = {**os.environ, "TMPDIR": str(folder)}
    try:
        make_private(cache_folder() / "kernels")
    except OSError:
        # Without a cache, the worker would compile the kernel for each launch.
        environment["XDG_CACHE_HOME"] = str(home / "cache")
    return environment


def _run_child(
    folder: Path, trees: list[Path], environment: dict[str, str], check: Callable[[], None]
) -> tuple[int, str]:
    """The child ends its whole group when its input is closed, which also happens if this worker is killed."""
    command = [sys.executable, "-m", "msdump._cluster.child", *map(str, trees)]
    with tempfile.TemporaryFile(dir=folder) as output:
        with subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as child:
            while child.returncode is None:
                check()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_SECONDS_BETWEEN_CHECKS)
        left_out = output.seek(max(0, output.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
        note = f"msdump: the worker left out the first {left_out} bytes of this output\n" * bool(left_out)
        return child.returncode, note + output.read().decode(errors="replace")


def _deliver(line: Line, task: int, folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            for offset in range(0, path.stat().st_size, CHUNK_BYTES):
                line.ask(Deliver(task, line.name, str(path.relative_to(folder)), offset, file.read(CHUNK_BYTES)))
