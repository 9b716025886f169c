"""Cases for the calls that reduce a tensor."""

import numpy as np

from support.library_cases import Case
from support.library_models.tensors import FLOAT, HALF, normal, wholes, wide


def reduction_cases():
    x, flags = normal(FLOAT, 7, 24), wholes(np.uint8, 0, 9, 7, 32).clip(0, 1)
    flags[2], flags[:, 3], flags[4, :21] = 0, 0, 1
    for pattern, axis in [("AR", 1), ("RA", 0)]:
        models = {"Sum": np.sum, "Mean": np.mean, "Prod": np.prod, "Max": np.max, "Min": np.min}
        results = {key: model(*wide(x[:, :21]), axis) for key, model in models.items()}
        results |= {"Any": flags[:, :21].max(axis), "All": flags[:, :21].min(axis)}
        sources = {key: ("uint8_t", "flags") if key in ("Any", "All") else ("float", "x") for key in results}
        yield Case(
            f"reduce_{pattern}",
            "const uint32_t s[] = {7, 21};"
            + ";".join(
                f"Reduce{key}<{kind}, Pattern::Reduce::{pattern}>(y{key}, {source}, s, true)"
                for key, (kind, source) in sources.items()
            ),
            {"x": x, "flags": flags}
            | {f"y{key}": np.full(len(y), 9, FLOAT if key in models else np.uint8) for key, y in results.items()},
            {f"y{key}": y for key, y in results.items()},
        )
    x = np.full((2, 80), 1000, HALF)
    x[0] = 3
    yield Case(
        "mean",
        "Mean<half, float>(a, x, {2, 80, 70}); Mean(b, x, memory.scratch(256), {2, 80, 70})",
        {"x": x, "a": normal(HALF, 2), "b": normal(HALF, 2)},
        {"a": np.array([3, 1000]), "b": np.array([3, np.inf])},
    )
    x, y = wholes(np.int16, -99, 99, 2, 50)
    yield Case(
        "xor_sum",
        "ReduceXorSum(a, x, y, 50); ReduceXorSum(b, x, large, 50)",
        {"x": x, "y": y, "large": np.full(50, 1 << 14, np.int16), "a": x[:1], "b": x[:1]},
        {"a": (x ^ y).sum(), "b": np.clip((x ^ np.int16(1 << 14)).sum(), -32768, 32767)},
    )
    x = normal(HALF, 5, 48)
    yield Case(
        "cumulative_sums",
        """static constexpr CumSumConfig down{false, false, false};
        CumSum<half, down>(y, last, x, {5, 48}); CumSum(x, last, x, {5, 48})""",
        {"x": x, "y": x, "last": x[0]},
        {"x": np.cumsum(*wide(x), 1), "y": np.cumsum(*wide(x), 0), "last": np.cumsum(*wide(x[4]))},
    )
