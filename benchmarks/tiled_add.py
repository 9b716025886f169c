"""tiled_add KERNEL DTYPE ROUNDS: prints, for each round, the milliseconds of the kernel and of NumPy's add."""

import sys

import numpy as np

from benchmarks.timed_launch import TimedLaunch

TOTAL, BLOCKS = 1 << 24, 8


def main(kernel: str, dtype: str, rounds: int) -> None:
    random = np.random.default_rng(0)
    x, y = (random.standard_normal(TOTAL, np.float32).astype(dtype) for _ in range(2))
    expected = np.zeros_like(x)
    launch = TimedLaunch(kernel, f"add_{dtype}", BLOCKS, [x, y, np.zeros_like(x)], [TOTAL])
    for _ in range(rounds):
        launch.print_round(lambda: np.add(x, y, out=expected))
    if launch.read(2).tobytes() != expected.tobytes():
        raise SystemExit("the sums differ from NumPy's")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
