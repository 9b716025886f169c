"""square_product KERNEL RESULT ROUNDS: prints, for each round, the milliseconds of the kernel and of NumPy's product.

The kernel's result goes to the file RESULT.
"""

import sys
import time

import numpy as np

from benchmarks.timed_launch import TimedLaunch

SIZE, BLOCKS, WORKSPACE_BYTES = 1024, 16, 16 << 20
# NumPy's threads spin for a while after a product, on the cores that the kernel needs.
SECONDS_TO_SETTLE = 0.3


def main(kernel: str, result: str, rounds: int) -> None:
    random = np.random.default_rng(0)
    a, b = (random.standard_normal((SIZE, SIZE), np.float32).astype(np.float16) for _ in range(2))
    wide_a, wide_b, expected = a.astype(np.float32), b.astype(np.float32), np.zeros(a.shape, np.float32)
    launch = TimedLaunch(
        kernel, "product", BLOCKS, [a, b, np.zeros_like(expected), np.zeros(WORKSPACE_BYTES, np.uint8)]
    )
    for _ in range(rounds):
        time.sleep(SECONDS_TO_SETTLE)
        launch.print_round(lambda: np.matmul(wide_a, wide_b, out=expected))
    product = launch.read(2)
    product.tofile(result)
    if not np.allclose(product, expected, rtol=0, atol=1e-3):
        raise SystemExit("the product differs from NumPy's")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
