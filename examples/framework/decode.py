"""Generates tokens with a tiny model: eagerly, as piecewise graphs, or as one full graph."""

import argparse
import math
import os
import sys
import time
import zlib

import tiny_npu as npu
from model import VOCABULARY, WIDTH, WINDOW, Model

import msdump


class Eager:
    graphs = ()

    def __init__(self, model):
        self.model = model

    def forward(self, length, scale):
        query = self.model.before_attention()
        self.model.attend(query, length, scale)
        return self.model.after_attention(query)


class Piecewise:
    """Attention is an ordinary launch between two graphs."""

    def __init__(self, model):
        self.model, self.graphs = model, (npu.Graph(), npu.Graph())
        with self.graphs[0].capture():
            self.query = model.before_attention()
        with self.graphs[1].capture():
            self.logits = model.after_attention(self.query)

    def forward(self, length, scale):
        self.graphs[0].replay()
        self.model.attend(self.query, length, scale)
        self.graphs[1].replay()
        return self.logits


class Full:
    """Attention is in the graph, and gets its arguments after the graph has started."""

    def __init__(self, model):
        self.model, self.graphs, self.attention = model, (npu.Graph(),), npu.UpdatedTask()
        with self.graphs[0].capture():
            self.query = model.before_attention()
            with self.attention.capture():
                model.attend(self.query, length=1, scale=0.0)
            self.logits = model.after_attention(self.query)

    def forward(self, length, scale):
        # The previous execution must be over before its task is changed.
        npu.synchronize()
        self.graphs[0].replay()
        with self.attention.update():
            self.model.attend(self.query, length, scale)
        return self.logits


RUNNERS = {"eager": Eager, "piecewise": Piecewise, "full": Full}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=RUNNERS, default="eager")
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--nan-at", type=int, metavar="STEP", help="give rms_norm a negative epsilon")
    parser.add_argument("--fault-at", type=int, metavar="STEP", help="give scatter a slot far outside the cache")
    parser.add_argument("--drift-at", type=int, metavar="STEP", help="make the scale of attention 1%% larger")
    parser.add_argument("--time", action="store_true", help="print the time of a step on stderr")
    return parser.parse_args()


def decode(options, rank):
    steps = range(options.steps)
    slots = npu.Pinned([[1 << 26 if step == options.fault_at else step % WINDOW] for step in steps], "int32")
    epsilons = npu.Pinned([[-100 if step == options.nan_at else 1e-5] for step in steps], "float32")
    positions = npu.Pinned([[math.sin(step * (i + 1)) for i in range(WIDTH)] for step in steps], "float32")
    tokens = npu.Pinned([[0] for _ in steps], "int32")
    all_logits = npu.Pinned([[0] * VOCABULARY for _ in steps], "float16")
    model = Model(seed=rank)
    runner = RUNNERS[options.mode](model)

    start = time.perf_counter()
    for step in steps:
        with msdump.scope(f"step {step}"):
            slots.send(step, model.slot)
            positions.send(step, model.position)
            epsilons.send(step, model.epsilon)
            logits = runner.forward(min(step + 1, WINDOW), 0.2525 if step == options.drift_at else 0.25)
            npu.argmax(logits, out=model.token)
            tokens.receive(step, model.token)
            all_logits.receive(step, logits)
    npu.synchronize()
    if options.time:
        print(f"{(time.perf_counter() - start) / options.steps * 1e6:.1f} us a step", file=sys.stderr)
    for graph in runner.graphs:
        graph.destroy()
    return [tokens[step][0] for step in steps], [all_logits[step] for step in steps]


def main():
    rank = int(os.environ.get("RANK", "0"))
    try:
        tokens, logits = decode(parse_options(), rank)
    except npu.DeviceError as error:
        sys.exit(f"rank {rank}: {error}")
    print(f"rank {rank}: last tokens {tokens[-8:]}, checksum of all logits {zlib.crc32(repr(logits).encode()):08x}")


if __name__ == "__main__":
    main()
