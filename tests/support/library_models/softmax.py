"""Cases for the softmax calls."""

import numpy as np

from support.library_cases import Case
from support.library_models.tensors import FLOAT, HALF, NAMES, fractals, normal, padded, spread, wide


def _powers(x, old_max=-np.inf):
    top = np.maximum(x.max(-1, keepdims=True), old_max)
    powers = np.exp(x - top)
    return powers, top, powers.sum(-1, keepdims=True)


def softmax_cases():
    # More rows than one batch holds, and padding that would be the maximum if it counted.
    rows, columns, real = 48, 48, 37
    info = f"{{{rows}, {columns}, {rows}, {real}}}"
    for dtype, kept, is_nz in [(FLOAT, FLOAT, False), (HALF, HALF, False), (HALF, FLOAT, False), (HALF, FLOAT, True)]:
        name, width = f"{NAMES[dtype]}_{NAMES[kept]}{'_nz' * is_nz}", 32 // np.dtype(kept).itemsize
        flags = f"false, false, {int(is_nz)}"
        lay = fractals if is_nz else np.ma.copy
        x = normal(dtype, rows, columns)
        x[:, real:] = 9
        prelude = f"""SoftMaxTiling t; auto s = shape({{{rows}, {columns}}});
            auto scratch = memory.scratch(GetSoftMaxMinTmpSize(s, 2, false)); SoftMaxTilingFunc(s, 2, 512, t);"""
        powers, top, total = _powers(*wide(x[:, :real]))
        stats = {"sum": normal(kept, rows, width), "top": normal(kept, rows, width)}
        yield Case(
            f"softmax_{name}",
            f"{prelude} SoftMax<{NAMES[dtype]}, {flags}>(x, sum, top, x, scratch, t, {info})",
            {"x": np.asarray(lay(x)), **stats},
            {"x": lay(padded(powers / total, columns)), "sum": spread(total, width), "top": spread(top, width)},
        )
        stats = {"sum": spread(abs(normal(kept, rows, 1)) + 1, width), "top": spread(normal(kept, rows, 1) + 5, width)}
        old_sum, old_max = wide(stats["sum"][:, :1], stats["top"][:, :1])
        source = {"x": np.asarray(lay(x)), **stats}
        yield Case(
            f"simple_softmax_{name}",
            f"{prelude} SimpleSoftMax<{NAMES[dtype]}, {flags}>(x, sum, top, x, t, {info})",
            source,
            {"x": lay(padded(np.exp(x[:, :real] - old_max) / old_sum, columns))},
        )
        powers, top, total = _powers(*wide(x[:, :real]), old_max)
        decay = np.exp(old_max - top)
        total += decay * old_sum
        decay_width = 32 // np.dtype(dtype).itemsize
        source = {**source, "decay": normal(dtype, rows, decay_width)}
        updated = {"sum": spread(total, width), "top": spread(top, width)}
        yield Case(
            f"flash_v2_{name}",
            f"{prelude} SoftmaxFlashV2<{NAMES[dtype]}, true, {flags}>(x, sum, top, x, decay, sum, top, t, {info})",
            source,
            {"x": lay(padded(powers, columns)), "decay": spread(decay, decay_width), **updated},
        )
        if not is_nz:
            share = spread(decay * old_sum / total, decay_width)
            yield Case(
                f"flash_{name}",
                f"{prelude} SoftmaxFlash<{NAMES[dtype]}>(x, sum, top, x, decay, sum, top, scratch, t, true, {info})",
                source,
                {"x": padded(powers / total, columns), "decay": share, **updated},
            )

    x, dy = normal(FLOAT, 5, 24), normal(FLOAT, 5, 24)
    powers, top, total = _powers(*wide(x[:, :19]))
    blocks = {"sum": normal(FLOAT, 5, 8), "top": normal(FLOAT, 5, 8)}
    yield Case(
        "softmax_by_the_tensors_shape",
        """const uint32_t whole[] = {5, 1, 24}, real[] = {5, 1, 19};
        x.SetShapeInfo(ShapeInfo(3, whole, 3, real, DataFormat::ND)); SoftMax(y, x, SoftMaxTiling{})""",
        {"x": x, "y": dy},
        {"y": padded(powers / total, 24)},
    )
    yield Case(
        "log_softmax",
        """LogSoftMaxTiling t; LogSoftMaxTilingFunc(shape({5, 24}), 4, 288, t);
        LogSoftMax(y, sum, top, x, memory.scratch(288), t, {5, 24, 5, 19})""",
        {"x": x, "y": dy, **blocks},
        {"y": padded(np.log10(powers / total), 24), "sum": spread(total, 8), "top": spread(top, 8)},
    )
    dense = {name: abs(normal(FLOAT, 5, 1)) for name in ["own", "sum", "top", "decay", "old_sum", "old_max"]}
    powers, new_top, total = _powers(*wide(x[:, :19], dense["old_max"]))
    decay = np.exp(dense["old_max"] - new_top)
    yield Case(
        "flash_v2_dense",
        """static constexpr SoftmaxConfig c{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
        constexpr SoftMaxShapeInfo s{5, 24, 5, 19}; constexpr auto t = SoftMaxFlashV2TilingFunc(s, 4, 4, 288);
        SoftmaxFlashV2<float, true, false, false, false, c>(x, own, sum, top, x, decay, old_sum, old_max, t, s)""",
        {"x": x, **dense},
        {"x": padded(powers, 24), "own": top, "top": new_top, "decay": decay, "sum": total + decay * dense["old_sum"]},
    )
    sums = np.prod(wide(x, dy), 0)[:, :19].sum(-1, keepdims=True)
    yield Case(
        "softmax_gradients",
        """SoftMaxTiling t; SoftmaxGradFront(sum, dy, x, t, {5, 24, 5, 19});
        SoftmaxGrad(top, dy, x, t, true, {5, 24, 5, 19});
        SoftmaxGrad(x, dy, x, memory.scratch(288), {}, false, {5, 24, 5, 19})""",
        {"x": x, "dy": dy, **blocks},
        {"x": padded(((dy - sums) * x)[:, :19], 24), "sum": spread(sums, 8), "top": spread(sums, 8)},
    )
    tops = spread(np.array([[1], [2], [1], [3], [4]], FLOAT), 8)
    yield Case(
        "adjust_softmax",
        """if (AdjustSoftMaxRes(x, top, 0x3f800000, 7.0f, {5, 24, 5, 24}) == AdjustSoftMaxRes(x, top, 0, 8.0f, {5, 24}))
        Trap()""",
        {"x": x, "top": tops},
        {"x": np.where(tops[:, :1] == 1, 7, x)},
    )
    yield from map(_flash_v3_case, [False, True])


def _flash_v3_case(updates):
    x = normal(HALF, 8, 640)
    old = {name: spread(abs(normal(FLOAT, 8, 1)), 8) for name in ["mean", "sum", "top"]}
    values, old_mean, old_sum, old_max = wide(x, *(stat[:, :1] for stat in old.values()))
    parts = (values[:, :512].reshape(8, 8, 64).sum(2) + values[:, 512:].reshape(8, -1, 8, 8).sum((1, 3))) / 80
    whole = parts.mean(1, keepdims=True)
    mean = (whole + 2 * old_mean) / 3 if updates else whole
    shifted = values - spread(whole - parts, 80) * 3 + (whole - mean) * 3
    old_max = old_max + (old_mean - mean) * 3 if updates else -np.inf
    powers, top, total = _powers(shifted, old_max)
    decay = np.exp(old_max - top)
    expected = {"x": powers, "mean": spread(mean, 8), "sum": spread(total + decay * old_sum, 8), "top": spread(top, 8)}
    return Case(
        f"flash_v3_{updates:d}",
        f"""GetSoftMaxFlashV3MaxMinTmpSize(shape({{8, 640}}), 2, 4, most, least, true);
        SoftmaxFlashV3<half, float, {updates:d}>(x, mean, sum, top, x, decay, mean, sum, top, memory.scratch(least),
        {{}}, {{8, 640, 8, 640, 3, 8, 0.75}})""",
        {"x": x, "decay": normal(HALF, 8, 16), **old},
        expected | ({"decay": spread(decay, 16)} if updates else {}),
    )
