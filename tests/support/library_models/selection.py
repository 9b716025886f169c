"""Cases for the calls that filter and sort."""

import numpy as np

from support.library_cases import Case
from support.library_models.tensors import HALF, NAMES, normal, padded, wholes


def filter_cases():
    x, mask = normal(HALF, 3, 48), wholes(np.uint8, 0, 2, 3, 64)
    bits = np.pad(np.packbits(mask[:, :48], 1, bitorder="little"), [(0, 0), (0, 26)], constant_values=255)
    kept = np.where(mask[:, :48], x * HALF(1.25), 0)
    yield Case(
        "filters",
        """DropOut(a, x, mask, 0.8, {3, 48, 64}); DropOut(b, x, bits, 0.8, {3, 48, 32});
        DropOutBitModeInit(); DropOut<half, true, 3>(c, x, dense, memory.scratch(256), 0.8, {3, 48, 32});
        Select(d, x, 7, mask, memory.scratch(256), {3, 48, 64});
        SelectWithBytesMask(x, 7, x, words, memory.scratch(256), {3, 48, 64})""",
        {"x": x, "mask": mask, "bits": bits, "dense": bits[:, :6], "words": mask.astype(np.int32) << 20}
        | dict.fromkeys("abcd", x),
        dict.fromkeys("abc", kept) | {"d": np.where(mask[:, :48], 7, x), "x": np.where(mask[:, :48], x, 7)},
        exact=True,
    )


def sort_cases():
    for (dtype, name), repeats in zip(NAMES.items(), [6, 21], strict=True):
        count = 32 * repeats
        x = wholes(dtype, -99, 99, count)
        order = np.argsort(-x, kind="stable")
        # For half, Extract goes on to twice as many indices.
        factor = 4 // np.dtype(dtype).itemsize
        yield Case(
            f"sort_{name}",
            f"""LocalTensor<{name}> scores; Concat(scores, x, y, {2 * repeats});
            Sort<{name}, true>(records, scores, places,
            memory.scratch({8 * count}).ReinterpretCast<{name}>(), {repeats});
            Extract(y, order, records[GetSortOffset<{name}>(0)], {repeats})""",
            {"x": x, "y": x, "places": np.arange(count, dtype=np.uint32), "order": np.zeros(count * factor, np.uint32)}
            | {"records": np.zeros(2 * count * factor**2, dtype)},
            {"y": x[order], "order": padded(order, count * factor), "records": np.ma.masked_all(2 * count * factor**2)},
            exact=True,
        )
    x = wholes(HALF, -20, 20, 3, 96)
    x[1, 40] = np.nan
    order = np.argsort(np.nan_to_num(x, nan=-99), 1, kind="stable")[:, :5]
    small = x[0].reshape(3, 32)
    leaders = np.argsort(-small, 1, kind="stable")[:, :5]
    yield Case(
        "top_k",
        """TopK<half, true, true>(a, i, x, names, done, 5, {}, {3, 96, 90}, false);
        TopK<half, false, false, false, TopKMode::TOPK_NSMALL>(b, j, x, {}, {}, 5, {}, {3, 32, 32})""",
        {"x": x, "names": np.arange(100, 196, dtype=np.int32), "done": np.array([False, False, True])}
        | {
            "a": normal(HALF, 3, 16),
            "i": np.zeros((3, 8), np.int32),
            "b": normal(HALF, 15),
            "j": np.zeros(15, np.int32),
        },
        {"a": padded(np.take_along_axis(x, order, 1), 16), "i": padded(np.where([[0], [0], [1]], 90, order + 100), 8)}
        | {"b": np.take_along_axis(small, leaders, 1), "j": leaders},
        exact=True,
    )
