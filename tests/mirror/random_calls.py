"""Random call sequences, valid and not, in the schema of args-vectors.json."""

import random

# What the thread's buffer is filled with before each Init. No generated data has this byte.
UNWRITTEN = 0xA5
KERNELS = ("vector", "vector_dfx", "mix", "mix_dfx", "aicpu")

_SIZES = (1, 2, 3, 4, 5, 7, 8, 8, 8, 9, 12, 16, 33)
_TOO_LARGE = 70_000
_MOST_USED = 4096


class Episode:
    """The life of one handle. It does not track which calls fail: the runtime decides that."""

    def __init__(self, rng: random.Random, name: str, in_user_memory: bool):
        self.rng = rng
        self.name = name
        self.kernel = rng.choice(KERNELS)
        self.capacity = rng.choice((16, 24, 37, 48, 64, 100, 400)) if in_user_memory else None
        self.value_sizes, self.placeholders, self.smallest_request = {}, [], {}
        self.steps = []

    def start(self):
        if self.capacity:
            self.call("InitByUserMem", actual_args_size=self.capacity)
        else:
            self.call("Init")
            self.call("Append", fill=f"{UNWRITTEN:02x}", size=_MOST_USED)
            self.call("Init")

    def call(self, call, **details):
        self.steps.append({"call": call, "handle": self.name, "kernel": self.kernel, **details})

    def data(self, size):
        return bytes(self.rng.randrange(1, UNWRITTEN) for _ in range(size)).hex()

    def append(self):
        param, size = f"{self.name}.{len(self.steps)}", self.rng.choice((0, *_SIZES))
        self.value_sizes[param] = size
        self.call("Append", param=param, data=self.data(size))

    def append_placeholder(self):
        self.placeholders.append(f"{self.name}.{len(self.steps)}")
        self.call("AppendPlaceHolder", param=self.placeholders[-1])

    def request_payload(self):
        candidates = self.placeholders if self.rng.random() < 0.9 else list(self.value_sizes)
        if candidates:
            param, size = self.rng.choice(candidates), self.rng.choice((0, _TOO_LARGE, _TOO_LARGE, *_SIZES))
            written = self.rng.randint(0, min(size, 33))
            self.call("GetPlaceHolderBuffer", param=param, size=size, write=self.data(written))
            if 0 < size < _TOO_LARGE:
                self.smallest_request[param] = min(size, self.smallest_request.get(param, size))

    def write_payload(self):
        if self.smallest_request:
            param, size = self.rng.choice(list(self.smallest_request.items()))
            self.call("(write to placeholder buffer)", param=param, write=self.data(size))

    def write_directly(self):
        if self.capacity:
            offset = self.rng.randrange(min(self.capacity, 64) - 4)
            self.call("(write to user memory)", offset=offset, write=self.data(self.rng.randint(1, 4)))

    def update(self):
        if sizes := self.value_sizes | dict.fromkeys(self.placeholders, 8):
            param, size = self.rng.choice(list(sizes.items()))
            self.call("ParaUpdate", param=param, data=self.data(size + (self.rng.random() < 0.15)))

    def finalize(self):
        self.call("Finalize")

    def launch(self):
        self.call("LaunchKernelWithConfig")

    def some_of(self, actions, most):
        """Mostly these actions, and now and then one that is out of place."""
        misplaced = (self.append, self.append_placeholder, self.request_payload, self.finalize, self.launch)
        for _ in range(self.rng.randint(0, most)):
            self.rng.choice(actions if self.rng.random() < 0.85 else misplaced)()

    def generate(self):
        self.start()
        self.some_of((self.append, self.append, self.append_placeholder), 8)
        self.some_of((self.request_payload, self.request_payload, self.update), 5)
        for _ in range(self.rng.randint(1, 3)):
            self.finalize()
            self.some_of((self.write_payload, self.write_payload, self.write_directly, self.update), 2)
            self.launch()
        return self.steps


def random_case(seed: int, rounds: int) -> dict:
    """Each round interleaves the thread's handle with one in user memory."""
    rng = random.Random(seed)
    steps = []
    for number in range(rounds):
        pending = [Episode(rng, f"own{number}", False).generate(), Episode(rng, f"user{number}", True).generate()]
        while pending := [queue for queue in pending if queue]:
            steps.append(rng.choice(pending).pop(0))
    return {"name": f"random_{seed}", "kernel": "vector", "steps": steps}
