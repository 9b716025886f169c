"""One layer of a language model, with random weights."""

import math
import random

import tiny_npu as npu

VOCABULARY, WIDTH, WINDOW = 32, 16, 8


class Model:
    def __init__(self, seed):
        numbers = random.Random(seed)

        def weights(*shape, dtype="float32"):
            return npu.from_values([numbers.random() - 0.5 for _ in range(math.prod(shape))], shape, dtype)

        self.table = weights(VOCABULARY, WIDTH, dtype="float16")
        # As in a server, the cache takes most of the memory, and one request uses little of it.
        self.cache = npu.empty((32768, WIDTH)).first_rows(WINDOW)
        self.weight, self.head = weights(WIDTH, WIDTH), weights(WIDTH, VOCABULARY)
        # A graph needs its inputs, and what attention gives it, at fixed addresses.
        self.token = npu.from_values([1], (1,), "int32")
        self.slot, self.epsilon = npu.empty((1,), "int32"), npu.empty((1,))
        self.position, self.attended = npu.empty((WIDTH,)), npu.empty((1, WIDTH))

    def before_attention(self):
        hidden = npu.embedding(self.table, self.token)
        query = npu.linear(hidden, self.weight, self.position)
        npu.scatter(query, self.slot, self.cache)
        return query

    def attend(self, query, length, scale):
        npu.attention(query, self.cache, length, scale, out=self.attended)

    def after_attention(self, query):
        hidden = npu.add(query, self.attended)
        hidden = npu.rms_norm(hidden, self.epsilon)
        return npu.project(hidden, self.head)
