"""Runs a small program under one random legal order of its pipes and cores.

This is the race checker's witness, so it shares nothing with it: it keeps no clocks and looks for no conflicts. It only
obeys the rules of ordering, and lets everything else happen when it likes.
"""

from collections import Counter, deque
from enum import IntEnum
from typing import NamedTuple

S, V, MTE2, MTE3, ALL = range(5)
# Memory counts in 32-bit words.
BLOCK, LINE, BUFFER, BUFFERS, GLOBAL_WORDS = 8, 16, 16, 8, 256
# The pipe that fills each queue's buffers and the one that uses them: VECIN, VECOUT, and VECIN bound to VECOUT.
QUEUES = ((MTE2, V), (V, MTE3), (MTE2, MTE3))

# Few different values make some unordered writes store the same.
LOCAL_START = [1 + word // BLOCK % 5 for word in range(BUFFERS * BUFFER)]
GLOBAL_START = [word // BLOCK % 4 * 10 for word in range(GLOBAL_WORDS)]

Code = IntEnum(
    "Code",
    "COPY_IN COPY_OUT ATOMIC_ADD ATOMIC_MAX MOVE ADD FILL LOAD STORE RAW_LOAD RAW_STORE GLOBAL_LOAD GLOBAL_STORE CLEAN "
    "SET WAIT BARRIER ALLOCATE ENQUEUE DEQUEUE FREE SYNC_ALL SIGNAL AWAIT",
)


class Step(NamedTuple):
    code: Code
    a: int = 0
    b: int = 0
    c: int | tuple = 0
    count: int = 1

    def __repr__(self):
        return f"{self.code.name}{tuple(self[1:])}"


class Effect(NamedTuple):
    pipe: int
    # Each is a space and the field of the step that holds the first word.
    written: tuple[str, str] | None
    read: tuple[tuple[str, str], ...] = ()


EFFECTS = {
    Code.COPY_IN: Effect(MTE2, ("ub", "a"), (("gm", "b"),)),
    Code.COPY_OUT: Effect(MTE3, ("gm", "a"), (("ub", "b"),)),
    Code.ATOMIC_ADD: Effect(MTE3, ("gm", "a"), (("ub", "b"),)),
    Code.ATOMIC_MAX: Effect(MTE3, ("gm", "a"), (("ub", "b"),)),
    Code.MOVE: Effect(V, ("ub", "a"), (("ub", "b"),)),
    Code.ADD: Effect(V, ("ub", "a"), (("ub", "b"), ("ub", "c"))),
    Code.FILL: Effect(V, ("ub", "a")),
    Code.LOAD: Effect(S, None, (("ub", "a"),)),
    Code.STORE: Effect(S, ("ub", "a")),
    Code.RAW_LOAD: Effect(S, None, (("ub", "a"),)),
    Code.RAW_STORE: Effect(S, ("ub", "a")),
    Code.GLOBAL_LOAD: Effect(S, None, (("gm", "a"),)),
    Code.GLOBAL_STORE: Effect(S, ("gm", "a")),
    Code.CLEAN: Effect(S, None),
}
RAW = (Code.RAW_LOAD, Code.RAW_STORE)


def words_of(step, *operands):
    return {(space, getattr(step, field) + n) for space, field in filter(None, operands) for n in range(step.count)}


def whole_line(step):
    return step._replace(a=step.a // LINE * LINE, count=LINE)


def dependence(first, second):
    """The words that one of the steps writes and the other uses."""
    # A scalar store takes its whole line in and out of the cache.
    first, second = (whole_line(step) if step.code == Code.GLOBAL_STORE else step for step in (first, second))
    ours, theirs = EFFECTS[first.code], EFFECTS[second.code]
    return words_of(first, ours.written) & words_of(second, theirs.written, *theirs.read) | (
        words_of(first, *ours.read) & words_of(second, theirs.written)
    )


def is_left_to_compiler(first, second):
    pipes = {EFFECTS[first.code].pipe, EFFECTS[second.code].pipe}
    return (pipes == {V} or (S in pipes and len(pipes) == 2)) and first.code not in RAW and second.code not in RAW


def with_auto_sync(steps):
    """Adds what the compiler's option does: a barrier or a flag in front of each step that depends on another."""
    result, earlier = [], []
    for step in steps:
        if step.code in EFFECTS:
            pipe = EFFECTS[step.code].pipe
            # The compiler is taken to see a scalar access to GM as one to the whole line.
            seen = whole_line(step) if step.code == Code.GLOBAL_LOAD else step
            for other in [other for other in earlier if is_left_to_compiler(other, step) and dependence(other, seen)]:
                flag = (EFFECTS[other.code].pipe, pipe, "added")
                result += [Step(Code.SET, *flag), Step(Code.WAIT, *flag)]
            earlier.append(step)
        result.append(step)
    return result


def without_queues(steps):
    """A queue is a flag from the filling pipe to the using one, and another back for each freed buffer."""
    result, freed = [], set()
    for step in steps:
        if step.code in (Code.ENQUEUE, Code.DEQUEUE):
            code = Code.SET if step.code == Code.ENQUEUE else Code.WAIT
            result.append(Step(code, *QUEUES[step.a], ("filled", step.b)))
        elif step.code == Code.FREE:
            freed.add(step.b)
            result.append(Step(Code.SET, *QUEUES[step.a][::-1], ("freed", step.b)))
        elif step.code != Code.ALLOCATE:
            result.append(step)
        elif step.b in freed:
            result.append(Step(Code.WAIT, *QUEUES[step.a][::-1], ("freed", step.b)))
    return result


class Hang(Exception):
    pass


class Machine:
    """Everything that can happen is a generator. It yields what it waits for, or None to let the others go first."""

    def __init__(self, cores, random):
        self.gm = list(GLOBAL_START)
        self.random = random
        self.signals = [Counter() for _ in cores]
        self._tasks = []
        self._cores = [Core(self, number, steps) for number, steps in enumerate(cores)]

    def start(self, task, speed=1.0):
        # Speeds that differ by orders of magnitude reach the orders in which one thing is very late.
        self._tasks.append([task, None, speed * self.speed()])

    def speed(self):
        return 10 ** self.random.uniform(-3, 3)

    def run(self):
        """Gives GM at the end."""
        while ready := [task for task in self._tasks if task[1] is None or task[1]()]:
            (task,) = self.random.choices(ready, [task[2] for task in ready])
            try:
                task[1] = next(task[0])
            except StopIteration:
                self._tasks.remove(task)
        if not all(core.has_ended for core in self._cores):
            raise Hang
        return self.gm


class Core:
    def __init__(self, machine, number, steps):
        self.has_ended = False
        self._machine = machine
        self._memory = {"ub": list(LOCAL_START), "gm": machine.gm}
        self._signals = machine.signals[number]
        self._passed = Counter()
        self._flags = Counter()
        self._queues = [deque() for _ in range(ALL)]
        self._running = [set() for _ in range(ALL)]
        self._speeds = [machine.speed() for _ in range(ALL)]
        self._value = 0
        self._cache, self._dirty = {}, set()
        machine.start(self._issue(steps), 1000)
        for pipe in range(ALL):
            machine.start(self._serve(pipe), 1000)

    def _issue(self, steps):
        for step in (*steps, Step(Code.BARRIER, ALL)):
            if step.code in (Code.BARRIER, Code.SYNC_ALL) and (step.code == Code.SYNC_ALL or step.a == ALL):
                yield lambda: not any(self._queues) and not any(self._running)
                if step.code == Code.SYNC_ALL:
                    self._signals["all"] += 1
                    yield from self._meet("all")
            elif step.code == Code.AWAIT:
                yield from self._meet(step.b)
            elif step.code == Code.WAIT and step.b == S:
                yield from self._take(step)
            else:
                pipe = EFFECTS[step.code].pipe if step.code in EFFECTS else step.b if step.code == Code.WAIT else step.a
                self._queues[pipe].append(step)
                # The rules are silent on this. The scalar unit is taken to wait for its own traffic with GM.
                if step.code in (Code.GLOBAL_LOAD, Code.CLEAN):
                    yield lambda: not self._queues[S] and not self._running[S]
        for line in list(self._cache):
            self._drop(line)
        self.has_ended = True

    def _meet(self, flag):
        self._passed[flag] += 1
        yield lambda: all(signals[flag] >= self._passed[flag] for signals in self._machine.signals)

    def _take(self, step):
        flag = step[1:4]
        yield lambda: self._flags[flag]
        self._flags[flag] -= 1

    def _serve(self, pipe):
        """Starts the pipe's instructions in order, without waiting for them to end."""
        queue, running = self._queues[pipe], self._running[pipe]
        while True:
            yield lambda: queue
            step = queue[0]
            if step.code == Code.WAIT:
                yield from self._take(step)
            elif step.code == Code.BARRIER:
                yield lambda: not running
            else:
                # A flag fires after the pipe's earlier accesses, and the scalar unit's accesses keep their order.
                earlier = set(running) if pipe == S or step.code not in EFFECTS else set()
                running.add(ticket := object())
                self._machine.start(self._perform(step, running, earlier, ticket), self._speeds[pipe])
            queue.popleft()

    def _perform(self, step, running, earlier, ticket):
        if earlier:
            yield lambda: earlier.isdisjoint(running)
        if step.code == Code.SET:
            self._flags[step[1:4]] += 1
        elif step.code == Code.SIGNAL:
            self._signals[step.b] += 1
        elif EFFECTS[step.code].pipe == S:
            self._access(step)
        else:
            yield from self._compute(step)
        running.remove(ticket)

    def _compute(self, step):
        _, (space, _), read = EFFECTS[step.code]
        sources = [self._memory[source][getattr(step, field) :][: step.count] for source, field in read]
        yield None
        memory, place = self._memory[space], slice(step.a, step.a + step.count)
        if step.code == Code.FILL:
            memory[place] = [step.b] * step.count
        elif step.code in (Code.ATOMIC_ADD, Code.ATOMIC_MAX):
            memory[place] = map(max if step.code == Code.ATOMIC_MAX else sum, zip(memory[place], *sources, strict=True))
        else:
            memory[place] = map(sum, zip(*sources, strict=True))

    def _access(self, step):
        line, word = divmod(step.a, LINE)
        if step.code == Code.CLEAN:
            self._drop(line)
            return
        if step.code in (Code.GLOBAL_LOAD, Code.GLOBAL_STORE):
            if line not in self._cache:
                self._cache[line] = self._machine.gm[line * LINE : (line + 1) * LINE]
            memory = self._cache[line]
            self._machine.start(self._evict(line))
        else:
            memory, word = self._memory["ub"], step.a
        if EFFECTS[step.code].read:
            self._value = memory[word]
        else:
            memory[word] = self._value + step.b
            if step.code == Code.GLOBAL_STORE:
                self._dirty.add(line)

    def _evict(self, line):
        yield None
        self._drop(line)

    def _drop(self, line):
        words = self._cache.pop(line, None)
        if line in self._dirty:
            self._dirty.remove(line)
            self._machine.gm[line * LINE : (line + 1) * LINE] = words


def outputs(cores, auto_sync, random, runs):
    """The different contents of GM that so many runs give. The search ends at the second."""
    cores = [without_queues(with_auto_sync(steps) if auto_sync else steps) for steps in cores]
    seen = set()
    for _ in range(runs):
        seen.add(tuple(Machine(cores, random).run()))
        if len(seen) > 1:
            break
    return seen
