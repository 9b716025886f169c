"""Cases for the quantising calls."""

import numpy as np
from ml_dtypes import bfloat16

from support.library_cases import Case
from support.library_models.tensors import FLOAT, HALF, NAMES, normal, padded, spread, wholes


def _rounded(values):
    return np.clip(np.rint(values), -128, 127)


def quantisation_cases():
    for dtype, name in NAMES.items():
        x, scale, offset = normal(dtype, 3, 32) * dtype(20), normal(dtype, 32), normal(dtype, 32)
        halves = x.astype(HALF)
        yield Case(
            f"quant_{name}",
            "AscendQuant(a, x, 1.7f, -3, 96); AscendQuant(b, x, scale, offset); AscendQuant(c, x, scale, 2, 32, 96)",
            {"x": x, "scale": scale, "offset": offset} | {key: np.zeros(96, np.int8) for key in "abc"},
            {
                "a": _rounded(halves * HALF(1.7) + HALF(-3)),
                "b": _rounded(halves * scale.astype(HALF) + offset.astype(HALF)),
                "c": _rounded(halves * scale.astype(HALF) + HALF(2)),
            },
        )
    x, scale = wholes(np.int32, -999, 999, 4, 24), normal(FLOAT, 24)
    yield Case(
        "dequant",
        """AscendDequant(a, x, words, {4, 24, 21}); AscendDequant(b, x, scale, memory.scratch(256), {1, 96, 24});
        AscendDequant(c, x, 0.5f, {4, 24, 24}); AscendDequant(d, x, scale, 56)""",
        {"x": x, "scale": scale, "words": scale.view(np.uint32).astype(np.uint64) | np.uint64(5 << 40)}
        | {"a": normal(HALF, 4, 32), "b": normal(FLOAT, 96), "c": normal(bfloat16, 4, 32), "d": normal(FLOAT, 56)},
        {"a": padded((x * scale)[:, :21], 32), "b": x * scale, "c": padded(x / 2, 32), "d": (x * scale).ravel()[:56]},
    )
    x = wholes(np.int8, -128, 128, 4, 64)
    nibbles = np.stack([x << 4 >> 4, x >> 4], -1)
    scale, offset = normal(HALF, 2, 64), normal(HALF, 2, 64)
    by_columns = [spread(tensor.ravel()[:8].reshape(4, 2), 32) for tensor in (offset, scale)]
    yield Case(
        "antiquant",
        """AscendAntiQuant<int8_t, half, false>(a, x, offset, scale, 4, {2, 64, 2, 64});
        AscendAntiQuant<int8_t, half, true>(b, x, offset, scale, 64, {4, 2, 4, 2});
        AscendAntiQuant<int4b_t, bfloat16_t, false>(c, x.ReinterpretCast<int4b_t>(), 1, 0.5, 4);
        AscendAntiQuant<int8_t, half, false>(d, x, scale, memory.scratch(256), 4, {0, 0, 1, 64})""",
        {"x": x, "scale": scale, "offset": offset, "c": normal(bfloat16, 512)}
        | {key: normal(HALF, 256) for key in "abd"},
        {
            "a": (x + np.repeat(offset, 2, 0)) * np.repeat(scale, 2, 0),
            "b": (x + by_columns[0]) * by_columns[1],
            "c": (nibbles + 1) / 2,
            "d": x * scale[0],
        },
        exact=True,
    )
