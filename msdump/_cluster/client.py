"""Gives variants to a cluster, a bounded number at a time, and yields their reports in order."""

import asyncio
import pickle
import sys
import time
import uuid
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from distributed import Client, Future, KilledWorker

from msdump._cluster.arrivals import Arrivals
from msdump._cluster.channel import Server
from msdump._cluster.connection import TIMEOUTS, connected, machines_of_workers, patience
from msdump._cluster.edition import edition, misfit, remote_call
from msdump._cluster.messages import Answer, Deliver, Fetch
from msdump._cluster.packing import Packer, Shipment
from msdump._errors import MsdumpError
from msdump._replay.options import ReplayOptions
from msdump._replay.report import ReplayReport
from msdump._replay.variant import Variant
from msdump._units import counted

# The limits on what is submitted ahead of the report that comes next.
MIN_TASKS_AHEAD = 256
TASKS_AHEAD_PER_THREAD = 4
MAX_BYTES_AHEAD = 256 << 20
_SECONDS_BETWEEN_CHECKS = 1


def reports_from(
    scheduler: str | Client, options: ReplayOptions, variants: Iterable[Variant]
) -> Iterator[ReplayReport]:
    packer = Packer(options)
    with connected(scheduler) as client, closing(_Run(client, packer, options)) as run:
        yield from run.reports(variants)


@dataclass
class _Task:
    number: int
    variant: Variant
    arrivals: Arrivals
    shipment: Shipment | None = None
    future: "Future[Any] | None" = None
    # The only workers that may run it, in a cluster that has several architectures.
    workers: list[str] | None = None
    answer: Answer | None = None
    # The address of the last worker that died under it, once Dask has given it up.
    killed: str | None = None

    def release(self) -> None:
        """While a future lives, Dask runs its task again if the worker that has the result is lost."""
        if self.future is not None:
            self.future.release()
        self.future = None


class _Run:
    def __init__(self, client: Client, packer: Packer, options: ReplayOptions) -> None:
        self._client = client
        self._packer = packer
        self._progress = options.progress
        self._machines = machines_of_workers(client)
        self._most_ahead = max(MIN_TASKS_AHEAD, TASKS_AHEAD_PER_THREAD * sum(client.nthreads().values()))
        self._call = remote_call()
        self._tasks: dict[int, _Task] = {}
        self._server = Server(client, self._serve)
        self._last_seen_worker = time.monotonic()
        # Why nothing more can run.
        self._breakdown: str | None = None

    def reports(self, variants: Iterable[Variant]) -> Iterator[ReplayReport]:
        waiting: deque[_Task] = deque()
        memory = 0
        for number, variant in enumerate(variants):
            waiting.append(task := self._start(number, variant))
            memory += task.shipment.memory if task.shipment else 0
            while waiting and (len(waiting) > self._most_ahead or memory > MAX_BYTES_AHEAD or _is_ready(waiting[0])):
                memory -= shipment.memory if (shipment := waiting[0].shipment) else 0
                yield self._next_report(waiting)
        while waiting:
            yield self._next_report(waiting)

    def close(self) -> None:
        for task in self._tasks.values():
            task.arrivals.close()
        if self._client.status == "running":
            # The reports are out, and a scheduler that is lost now changes none of them.
            with suppress(OSError, asyncio.CancelledError, *TIMEOUTS):
                self._client.cancel([task.future for task in self._tasks.values() if task.future])
                self._server.close()
                self._client.run(self._call, edition(), "tidy", on_error="ignore")

    def _start(self, number: int, variant: Variant) -> _Task:
        task = self._tasks[number] = _Task(number, variant, Arrivals(variant))
        try:
            task.shipment = None if self._breakdown else self._packer.pack(variant)
        except MsdumpError as error:
            task.answer = Answer(problem=str(error))
        else:
            self._submit(task)
        return task

    def _submit(self, task: _Task) -> None:
        if self._client.status != "running":
            self._lose_scheduler()
        if self._breakdown or task.shipment is None:
            return
        order = task.shipment.order
        fitting = [worker for worker, machine in self._machines.items() if machine == order.machine]
        # If none fits, any worker takes the task, and says why it cannot run it.
        task.workers = fitting if 0 < len(fitting) < len(self._machines) else None
        key = f"msdump_replay-{uuid.uuid4().hex}"
        arguments = (edition(), "replay", self._server.name, task.number, pickle.dumps(order))
        task.release()
        task.future = self._client.submit(self._call, *arguments, key=key, workers=task.workers)

    def _serve(self, request: Fetch | Deliver) -> list[bytes] | None:
        if (task := self._tasks.get(request.task)) is None or task.shipment is None:
            raise MsdumpError("the client no longer waits for this replay")
        if isinstance(request, Fetch):
            return list(map(task.shipment.content_of, request.items))
        task.arrivals.take(request)
        return None

    def _next_report(self, waiting: deque[_Task]) -> ReplayReport:
        self._wait_for(task := waiting[0])
        if task.killed:
            self._retry_companions(waiting)
        answer = task.answer
        assert answer is not None
        sys.stderr.write(answer.output)
        try:
            if answer.report is None:
                raise MsdumpError(answer.problem)
            return replace(task.arrivals.place(answer.attempt, pickle.loads(answer.report)), swept=task.variant.swept)
        except MsdumpError as error:
            return task.variant.not_run(str(error))
        finally:
            self._tasks.pop(waiting.popleft().number).arrivals.close()

    def _retry_companions(self, waiting: deque[_Task]) -> None:
        """Dask blames every task of a worker that dies. Those that it gave up together run again, one at a time."""
        for task in waiting:
            self._wait_for(task)
        deaths = Counter(task.killed for task in waiting)
        for task in waiting:
            if task.killed and deaths[task.killed] > 1 and not self._breakdown:
                task.answer = None
                self._submit(task)
                self._wait_for(task)
            task.killed = None

    def _wait_for(self, task: _Task) -> None:
        self._last_seen_worker = time.monotonic()
        while task.answer is None:
            if self._breakdown and not (task.future and task.future.done()):
                task.answer = Answer(problem=self._breakdown)
            else:
                task.answer = self._poll(task)
        task.release()

    def _poll(self, task: _Task) -> Answer | None:
        assert task.future is not None
        try:
            has, answer = task.future.result(patience() if task.future.done() else _SECONDS_BETWEEN_CHECKS)
        except TIMEOUTS:
            self._progress(f"waiting for launch {task.variant.launch.id}")
            self._check_workers(task)
            return Answer(problem=self._breakdown) if self._breakdown else None
        except KilledWorker as error:
            task.killed = error.last_worker.address
            return Answer(
                problem=f"{counted(error.allowed_failures + 1, 'worker')} died while this launch ran, so Dask stopped "
                "retrying it: check whether the workers have enough memory for it, or replay it without "
                "--scheduler"
            )
        except (Exception, asyncio.CancelledError) as error:
            if self._client.status != "running":
                self._lose_scheduler()
            return Answer(problem=self._breakdown or f"the cluster could not run this launch: {error!r}")
        return pickle.loads(answer) if answer else Answer(problem=misfit("that took this launch", has, edition()))

    def _check_workers(self, task: _Task) -> None:
        try:
            workers = self._client.nthreads()
        except Exception:
            self._lose_scheduler()
            return
        if workers:
            self._last_seen_worker = time.monotonic()
            if task.workers and not any(worker in workers for worker in task.workers):
                self._machines = machines_of_workers(self._client)
                self._submit(task)
        elif time.monotonic() - self._last_seen_worker > patience():
            self._breakdown = f"the cluster has lost all its workers, and no new worker has joined for {patience():g} s"

    def _lose_scheduler(self) -> None:
        self._breakdown = "the connection to the scheduler was lost: start it again, and replay again"


def _is_ready(task: _Task) -> bool:
    return task.future is None or bool(task.future.done())
