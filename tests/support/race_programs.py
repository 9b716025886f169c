"""Random small programs that are ordered rightly, and the same with an ordering or two spoilt."""

from collections import Counter
from dataclasses import dataclass
from itertools import count, pairwise

from support.race_witness import (
    ALL,
    BLOCK,
    BUFFER,
    BUFFERS,
    EFFECTS,
    MTE2,
    MTE3,
    QUEUES,
    Code,
    S,
    Step,
    V,
    dependence,
    is_left_to_compiler,
)

MAX_STEPS = 192
_QUEUE_BUFFERS = ((0, 1), (2, 3), (4,))
_SCRATCH = (5, 6, 7)
# The programs work in this much of GM. Behind it, each core shows a part of its UB at the end.
_SHARED_WORDS = 64
_SHOWN_WORDS = 64
_ATOMICS = (Code.ATOMIC_ADD, Code.ATOMIC_MAX)


@dataclass(frozen=True)
class Entry:
    core: int
    step: Step
    # The entries of one ordering share a number, so that they can be removed together.
    ordering: int | None = None


def by_core(entries, cores):
    return [[entry.step for entry in entries if entry.core == core] for core in range(cores)]


class _Builder:
    """Puts an ordering in front of each step that depends on one which is not yet known to have ended."""

    def __init__(self, random, cores, auto_sync):
        self.entries = []
        self._random, self._cores, self._auto_sync = random, range(cores), auto_sync
        self._numbers = count()
        self._accesses = []
        self._shared_words, self._scratch = _SHARED_WORDS, _SCRATCH
        pipes = [(core, pipe) for core in self._cores for pipe in range(ALL)]
        self._started, self._ended = {key: set() for key in pipes}, {key: set() for key in pipes}
        self._open_flags, self._freed = {}, {}
        self._busy, self._turns = set(), Counter()
        self._queued = {(core, queue): [] for core in self._cores for queue in range(len(QUEUES))}

    def build(self):
        random = self._random
        phrases = [self._tile] * 3 + [self._passage] + [self._single] * 8 + [self._scalar] * 3
        if random.random() < 0.3:
            phrases += [self._cached] * 6
        if len(self._cores) > 1:
            phrases += [self._exchange] * 20
        if random.random() < 0.3:
            # Few bytes and few values make most steps meet, and many of them write the same.
            self._shared_words, self._scratch = 2 * BUFFER, _SCRATCH[:2]
            phrases = [self._single, self._cached, self._exchange, self._clearing, self._clearing]
        waiting = [random.choice(phrases)(random.choice(self._cores)) for _ in range(random.randint(4, 8))]
        while waiting:
            phrase = random.choice(waiting[:3])
            if next(phrase, "ended") == "ended":
                waiting.remove(phrase)
        for flag in list(self._open_flags):
            self._wait(flag)
        for core in self._cores:
            self._emit(core, Step(Code.BARRIER, ALL))
            for n, buffer in enumerate(random.sample(range(BUFFERS), _SHOWN_WORDS // BUFFER)):
                place = _SHARED_WORDS + core * _SHOWN_WORDS + n * BUFFER
                self._emit(core, Step(Code.COPY_OUT, place, buffer * BUFFER, 0, BUFFER))
        return self.entries

    def _tile(self, core):
        source = yield from self._allocate(core, 0)
        self._access(core, Step(Code.COPY_IN, source * BUFFER, self._global(BUFFER), 0, BUFFER))
        yield from self._hand_over(core, 0, source)
        result = yield from self._allocate(core, 1)
        other = self._random.choice((source, *_SCRATCH))
        self._access(core, Step(Code.ADD, result * BUFFER, source * BUFFER, other * BUFFER, BUFFER))
        self._free(core, 0, source)
        yield from self._hand_over(core, 1, result)
        self._access(core, Step(Code.COPY_OUT, self._global(BUFFER), result * BUFFER, 0, BUFFER))
        self._free(core, 1, result)

    def _passage(self, core):
        buffer = yield from self._allocate(core, 2)
        self._access(core, Step(Code.COPY_IN, buffer * BUFFER, self._global(BUFFER), 0, BUFFER))
        yield from self._hand_over(core, 2, buffer)
        self._access(core, Step(Code.COPY_OUT, self._global(BUFFER), buffer * BUFFER, 0, BUFFER))
        self._free(core, 2, buffer)

    def _single(self, core):
        size = self._random.choice((BLOCK, BUFFER))
        a, b, c = (self._local(size) for _ in range(3))
        steps = [
            Step(Code.COPY_IN, a, self._global(size), 0, size),
            Step(Code.COPY_OUT, self._global(size), a, 0, size),
            Step(Code.ADD, a, b, c, size - self._random.choice((0, 0, 5))),
            Step(Code.MOVE, a, b, 0, size) if a != b else Step(Code.FILL, a, 7, 0, size),
            Step(Code.FILL, a, self._random.randint(1, 3), 0, size),
        ]
        self._access(core, *self._random.choices(steps, (3, 3, 3, 1, 1)))
        yield

    def _exchange(self, core):
        code = self._random.choice((Code.COPY_IN, Code.COPY_IN, Code.COPY_OUT, Code.ATOMIC_ADD, *_ATOMICS))
        places = (self._local(BUFFER), self._global(BUFFER))
        self._access(core, Step(code, *(places if code == Code.COPY_IN else places[::-1]), 0, BUFFER))
        yield

    def _clearing(self, core):
        self._access(core, Step(Code.COPY_OUT, self._global(BLOCK), _SCRATCH[-1] * BUFFER, 0, BLOCK))
        yield

    def _scalar(self, core):
        self._access(core, Step(self._random.choice((Code.LOAD, Code.RAW_LOAD)), self._word(self._local(BLOCK))))
        yield
        code = self._random.choice((Code.STORE, Code.RAW_STORE))
        self._access(core, Step(code, self._word(self._local(BLOCK)), self._random.randint(0, 2)))

    def _cached(self, core):
        word = self._word(self._global(BLOCK))
        if self._random.random() < 0.5:
            self._access(core, Step(Code.GLOBAL_STORE, word, self._random.randint(0, 2)))
        else:
            self._access(core, Step(Code.GLOBAL_LOAD, word))
            yield
            self._access(core, Step(Code.STORE, self._word(self._local(BLOCK))))

    def _local(self, size):
        return self._random.choice(self._scratch) * BUFFER + self._random.randrange(0, BUFFER - size + 1, BLOCK)

    def _global(self, size):
        return self._random.randrange(0, self._shared_words - size + 1, BLOCK)

    def _word(self, block):
        return block + self._random.choice((0, 0, 5))

    def _allocate(self, core, queue):
        buffers = _QUEUE_BUFFERS[queue]
        # A queue gives its buffers in turn.
        while (core, buffer := buffers[self._turns[core, queue] % len(buffers)]) in self._busy:
            yield
        self._turns[core, queue] += 1
        self._busy.add((core, buffer))
        self._emit(core, Step(Code.ALLOCATE, queue, buffer))
        self._ended[core, QUEUES[queue][0]] |= self._freed.pop((core, buffer), set())
        return buffer

    def _hand_over(self, core, queue, buffer):
        filler, user = QUEUES[queue]
        ordering, news = next(self._numbers), self._news(core, filler)
        self._emit(core, Step(Code.ENQUEUE, queue, buffer), ordering)
        self._queued[core, queue].append(buffer)
        yield
        while self._queued[core, queue][0] != buffer:
            yield
        self._queued[core, queue].pop(0)
        self._emit(core, Step(Code.DEQUEUE, queue, buffer), ordering)
        self._ended[core, user] |= news

    def _free(self, core, queue, buffer):
        self._emit(core, Step(Code.FREE, queue, buffer))
        self._freed[core, buffer] = self._news(core, QUEUES[queue][1])
        self._busy.remove((core, buffer))

    def _access(self, core, step):
        random, pipe = self._random, EFFECTS[step.code].pipe
        for number, (other_core, other) in reversed(list(enumerate(self._accesses))):
            if self._needs_ordering(core, step, other_core, other) and number not in self._known(core, pipe):
                if other_core == core:
                    self._order_pipes(core, EFFECTS[other.code].pipe, pipe, number)
                else:
                    self._order_cores(EFFECTS[other.code].pipe)
        late = self._late_set(core, pipe)
        if step.code in (Code.GLOBAL_LOAD, Code.GLOBAL_STORE):
            self._emit(core, Step(Code.CLEAN, step.a), next(self._numbers))
        self._emit(core, step)
        if step.code == Code.GLOBAL_STORE:
            self._emit(core, Step(Code.CLEAN, step.a), next(self._numbers))
        self.entries += late
        self._started[core, pipe].add(len(self._accesses))
        self._accesses.append((core, step))
        if random.random() < 0.2:
            self._set(core, pipe, random.choice([other for other in range(ALL) if other != pipe]))

    def _needs_ordering(self, core, step, other_core, other):
        spaces = {space for space, _ in dependence(other, step)}
        commutes = step.code == other.code and step.code in _ATOMICS
        if core != other_core or commutes:
            return "gm" in spaces and not commutes
        if EFFECTS[step.code].pipe == EFFECTS[other.code].pipe == S:
            return False
        return "gm" in spaces or (spaces and not (self._auto_sync and is_left_to_compiler(other, step)))

    def _late_set(self, core, pipe):
        """Sometimes takes back the last flag's set, to follow its wait and the step that the wait holds."""
        pair = self.entries[-2:]
        if [(entry.core, entry.step.code) for entry in pair] != [(core, Code.SET), (core, Code.WAIT)]:
            return []
        source, destination = pair[0].step[1:3]
        is_possible = pair[0].ordering == pair[1].ordering and destination == pipe and pipe not in (S, source)
        return [self.entries.pop(-2)] if is_possible and self._random.random() < 0.25 else []

    def _order_pipes(self, core, source, destination, number):
        for flag, (_, news) in self._open_flags.items():
            if (flag[0], flag[2]) == (core, destination) and number in news:
                return self._wait(flag)
        choice = self._random.random()
        if choice < 0.08:
            self._emit(core, Step(Code.BARRIER, ALL), next(self._numbers))
            self._ended[core, S].update(*(self._news(core, pipe) for pipe in range(ALL)))
        elif choice < 0.3:
            middle = self._random.choice([pipe for pipe in range(ALL) if pipe not in (source, destination)])
            self._wait(self._set(core, source, middle))
            self._wait(self._set(core, middle, destination))
        elif source == destination and (source == V or choice < 0.85):
            self._emit(core, Step(Code.BARRIER, source), next(self._numbers))
            self._ended[core, source] |= self._started[core, source]
        else:
            self._wait(self._set(core, source, destination))
        return None

    def _order_cores(self, source):
        ordering = next(self._numbers)
        is_flag = source in (MTE2, MTE3) and self._random.random() < 0.4
        pipes = [source] if is_flag else range(ALL)
        news = set().union(*(self._news(core, pipe) for core in self._cores for pipe in pipes))
        flag = ordering % 8
        for core in self._cores:
            for step in (
                (Step(Code.SIGNAL, source, flag), Step(Code.AWAIT, 0, flag)) if is_flag else (Step(Code.SYNC_ALL),)
            ):
                self._emit(core, step, ordering)
            self._ended[core, S] |= news

    def _set(self, core, source, destination):
        flags = ((core, source, destination, number) for number in range(8))
        flag = next(flag for flag in flags if flag not in self._open_flags)
        self._open_flags[flag] = next(self._numbers), self._news(core, source)
        self._emit(core, Step(Code.SET, *flag[1:]), self._open_flags[flag][0])
        return flag

    def _wait(self, flag):
        ordering, news = self._open_flags.pop(flag)
        self._emit(flag[0], Step(Code.WAIT, *flag[1:]), ordering)
        self._ended[flag[0], flag[2]] |= news

    def _known(self, core, pipe):
        return self._ended[core, pipe] | self._ended[core, S]

    def _news(self, core, pipe):
        return self._known(core, pipe) | self._started[core, pipe]

    def _emit(self, core, step, ordering=None):
        self.entries.append(Entry(core, step, ordering))


def correct_program(random, cores, auto_sync):
    return _Builder(random, cores, auto_sync).build()


def spoilt(random, entries):
    for _ in range(random.choice((1, 1, 2))):
        entries = random.choice((_without_ordering, _without_ordering, _with_step_moved, _on_other_pipe))(
            random, entries
        )
    return entries


def _chosen_ordering(random, entries):
    return random.choice(sorted({entry.ordering for entry in entries} - {None}) or [-1])


def _without_ordering(random, entries):
    chosen = _chosen_ordering(random, entries)
    return [entry for entry in entries if entry.ordering != chosen]


def _with_step_moved(random, entries):
    """A step crosses the ordering next to it, as when a flag is set or a tensor is freed too early."""
    places = [
        n
        for n, (first, second) in enumerate(pairwise(entries))
        if first.core == second.core and (first.step.code in EFFECTS) != (second.step.code in EFFECTS)
    ]
    n = random.choice(places)
    return [*entries[:n], entries[n + 1], entries[n], *entries[n + 2 :]]


def _on_other_pipe(random, entries):
    """An ordering names the wrong pipe, or a SyncAll becomes a barrier within each core."""
    chosen, pipe = _chosen_ordering(random, entries), random.choice((V, MTE2, MTE3))

    def changed(step):
        if step.code in (Code.SET, Code.WAIT) and pipe != step.b:
            return step._replace(a=pipe, c=7 - step.c)
        if step.code == Code.SIGNAL:
            return step._replace(a=MTE2 + MTE3 - step.a)
        return {Code.BARRIER: Step(Code.BARRIER, pipe), Code.SYNC_ALL: Step(Code.BARRIER, ALL)}.get(step.code, step)

    return [Entry(entry.core, changed(entry.step), chosen) if entry.ordering == chosen else entry for entry in entries]
