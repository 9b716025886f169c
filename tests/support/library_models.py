"""A case for each form of the high-level calls, with the result that NumPy computes in double precision."""

import math

import numpy as np
from ml_dtypes import bfloat16

from support.library_cases import Case

HALF, FLOAT = np.float16, np.float32
_NAMES = {HALF: "half", FLOAT: "float"}
_random = np.random.default_rng(15)


def normal(dtype, *shape):
    return _random.normal(0.5, 2, shape).astype(dtype)


def wholes(dtype, low, high, *shape):
    return _random.integers(low, high, shape).astype(dtype)


def wide(*tensors):
    return [tensor.astype(float) for tensor in tensors]


def padded(values, columns):
    """The padding may hold anything."""
    result = np.ma.masked_all((*values.shape[:-1], columns), values.dtype)
    result[..., : values.shape[-1]] = values
    return result


def spread(column, width):
    return np.repeat(column, width, -1)


def fractals(matrices):
    *outer, rows, columns = matrices.shape
    return matrices.reshape(*outer, rows, columns // 16, 16).swapaxes(-2, -3).copy()


def _powers(x, old_max=-np.inf):
    top = np.maximum(x.max(-1, keepdims=True), old_max)
    powers = np.exp(x - top)
    return powers, top, powers.sum(-1, keepdims=True)


def softmax_cases():
    # More rows than one batch holds, and padding that would be the maximum if it counted.
    rows, columns, real = 48, 48, 37
    info = f"{{{rows}, {columns}, {rows}, {real}}}"
    for dtype, kept, is_nz in [(FLOAT, FLOAT, False), (HALF, HALF, False), (HALF, FLOAT, False), (HALF, FLOAT, True)]:
        name, width = f"{_NAMES[dtype]}_{_NAMES[kept]}{'_nz' * is_nz}", 32 // np.dtype(kept).itemsize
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
            f"{prelude} SoftMax<{_NAMES[dtype]}, {flags}>(x, sum, top, x, scratch, t, {info})",
            {"x": np.asarray(lay(x)), **stats},
            {"x": lay(padded(powers / total, columns)), "sum": spread(total, width), "top": spread(top, width)},
        )
        stats = {"sum": spread(abs(normal(kept, rows, 1)) + 1, width), "top": spread(normal(kept, rows, 1) + 5, width)}
        old_sum, old_max = wide(stats["sum"][:, :1], stats["top"][:, :1])
        source = {"x": np.asarray(lay(x)), **stats}
        yield Case(
            f"simple_softmax_{name}",
            f"{prelude} SimpleSoftMax<{_NAMES[dtype]}, {flags}>(x, sum, top, x, t, {info})",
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
            f"{prelude} SoftmaxFlashV2<{_NAMES[dtype]}, true, {flags}>(x, sum, top, x, decay, sum, top, t, {info})",
            source,
            {"x": lay(padded(powers, columns)), "decay": spread(decay, decay_width), **updated},
        )
        if not is_nz:
            share = spread(decay * old_sum / total, decay_width)
            yield Case(
                f"flash_{name}",
                f"{prelude} SoftmaxFlash<{_NAMES[dtype]}>(x, sum, top, x, decay, sum, top, scratch, t, true, {info})",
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


def _normalised(x, axis=-1):
    mean, variance = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
    return (x - mean) / np.sqrt(variance + 0.125), mean, variance


def norm_cases():
    for dtype, name in _NAMES.items():
        size = np.dtype(dtype).itemsize
        tensors = {key: normal(dtype, 6, 112) for key in ["x", "y", "other"]}
        tensors |= {key: normal(dtype, 112) for key in ["gamma", "beta"]}
        tensors |= {key: normal(dtype, 6) for key in ["mean", "variance"]}
        x, other, gamma, beta = wide(*(tensors[key][..., :101] for key in ["x", "other", "gamma", "beta"]))
        unit, mean, variance = _normalised(x)
        rows = padded(unit * gamma + beta, 112)
        yield Case(
            f"layer_norm_{name}",
            f"""auto s = shape({{2, 3, 112, 101}}); GetLayerNormMaxMinTmpSize(s, {size}, false, most, least);
            optiling::LayerNormTiling host; GetLayerNormNDTilingInfo(s, least, {size}, false, host);
            LayerNormTiling t; host.SaveToBuffer(&t, sizeof t);
            LayerNorm(x, mean, variance, x, gamma, beta, memory.scratch(least), 0.125, t)""",
            tensors,
            {"x": rows, "mean": mean, "variance": variance},
        )
        floats = tensors | {key: normal(FLOAT, 6) for key in ["mean", "rstd"]} | {"variance": variance.astype(FLOAT)}
        yield Case(
            f"layer_norm_and_normalize_{name}",
            f"""LayerNorm(y, mean, rstd, x, gamma, beta, 0.125, {{6, 101, 112}}, {{}});
            GetNormalizeMaxMinTmpSize(shape({{6, 101}}), {size}, {size}, false, true, false, most, least);
            Normalize<{name}, {name}, false, NLCFG_NOBETA>(other, rstd, mean, variance, x, gamma, beta,
            memory.scratch(least), 0.125, {{6, 101, 112}})""",
            floats,
            {"y": rows, "other": padded(unit * gamma, 112), "mean": mean, "rstd": (variance + 0.125) ** -0.5},
        )
        shapes = "auto s = shape({2, 3, 112}), real = shape({2, 3, 101});"
        yield Case(
            f"rms_norm_{name}",
            f"""{shapes} RmsNormTiling t; GetRmsNormMaxMinTmpSize(s, {size}, most, least);
            GetRmsNormTilingInfo(s, real, least, {size}, t); RmsNorm(y, x, gamma, memory.scratch(least), 0.125, t)""",
            tensors,
            {"y": padded(x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.125) * gamma, 112)},
        )
        deep, deep_mean, deep_variance = _normalised(1.5 * x + other)
        yield Case(
            f"deep_norm_{name}",
            f"""{shapes} DeepNormTiling t; GetDeepNormTilingInfo(s, real, 4096, {size}, false, false, t);
            DeepNorm(y, mean, variance, x, other, beta, gamma, 1.5, 0.125, t)""",
            tensors,
            {"y": padded(deep * gamma + beta, 112), "mean": deep_mean, "variance": deep_variance},
        )
        given = tensors | {"mean": mean.astype(dtype), "variance": variance.astype(dtype)}
        yield _gradient_case(name, size, given)

        images = {"x": normal(dtype, 2, 6, 16), "gamma": normal(dtype, 6, 1), "beta": normal(dtype, 6, 1)}
        unit, mean, variance = _normalised(*wide(images["x"][..., :15].reshape(2, 3, 30)))
        yield Case(
            f"group_norm_{name}",
            f"""auto s = shape({{2, 6, 3, 5}}); GetGroupNormMaxMinTmpSize(s, {size}, false, 3, most, least);
            GroupNormTiling t; GetGroupNormNDTilingInfo(s, least, {size}, false, 3, t);
            GroupNorm(x, mean, variance, x, gamma, beta, memory.scratch(least), 0.125, t)""",
            images | {"mean": normal(dtype, 6), "variance": normal(dtype, 6)},
            {"x": padded(unit.reshape(2, 6, 15) * images["gamma"] + images["beta"], 16), "mean": mean}
            | {"variance": variance},
        )
        batch = {"x": normal(dtype, 5, 48), "gamma": normal(dtype, 5, 1), "beta": normal(dtype, 5, 1)}
        unit, mean, variance = _normalised(*wide(batch["x"]), 0)
        yield Case(
            f"batch_norm_{name}",
            f"""auto s = shape({{5, 3, 16}}); GetBatchNormMaxMinTmpSize(s, s, {size}, false, most, least);
            BatchNormTiling t; GetBatchNormNDTilingInfo(s, s, least, {size}, false, t);
            BatchNorm(x, mean, variance, x, gamma, beta, memory.scratch(least), 0.125, t)""",
            batch | {"mean": normal(dtype, 48), "variance": normal(dtype, 48)},
            {"x": unit * batch["gamma"] + batch["beta"], "mean": mean, "variance": variance},
        )
    yield from _welford_cases()


def _gradient_case(name, size, tensors):
    x, dy, gamma = wide(*(tensors[key][..., :101] for key in ["x", "other", "gamma"]))
    mean, variance = wide(tensors["mean"], tensors["variance"])
    rstd, scaled, centred = (variance + 0.125) ** -0.5, dy * gamma, x - mean
    by_variance = (-0.5 * scaled * centred * rstd**3).sum(-1, keepdims=True)
    by_mean = (-scaled * rstd).sum(-1, keepdims=True) + by_variance * (-2 * centred).mean(-1, keepdims=True)
    dx = scaled * rstd + (2 * by_variance * centred + by_mean) / 101
    return Case(
        f"layer_norm_gradients_{name}",
        f"""auto s = shape({{2, 3, 112, 101}}); LayerNormGradTiling t; LayerNormGradBetaTiling u;
        GetLayerNormGradMaxMinTmpSize(s, {size}, false, most, least);
        GetLayerNormGradNDTilingInfo(s, least, {size}, false, t); GetLayerNormGradBetaNDTilingInfo(s, 0, 0, false, u);
        LayerNormGradBeta(dgamma, beta, x, other, u);
        LayerNormGrad(y, x, other, x, variance, mean, gamma, memory.scratch(least), 0.125, t)""",
        tensors | {"dgamma": tensors["beta"]},
        {
            key: padded(values, 112)
            for key, values in {"y": dx, "x": centred * rstd, "dgamma": (dy * x).sum(0), "beta": dy.sum(0)}.items()
        },
    )


def _welford_cases():
    x = normal(HALF, 3, 16)
    for name, length, counts in [("even", 48, ""), ("tail", 37, ""), ("counts", 37, "counts,")]:
        [values] = wide(x.ravel()[:length])
        tail = f"2, {48 - length}" if length < 48 else "0, 0"
        yield Case(
            f"welford_{name}",
            f"""static constexpr WelfordUpdateConfig keeps{{true}};
            WelfordUpdate(means, squares, means, squares, x, {{1, 16, 16, 1}});
            WelfordUpdate(means, squares, means, squares, x[16], {{1, 16, 16, 0.5}});
            WelfordUpdate<half, float, false, keeps>(a, b, means, squares, x[32], {{1, 16, {length - 32}, 1.0f / 3}});
            WelfordFinalize(mean, variance, a, b, {counts}
            {{3, 16, 3, {length - 32}, {tail}, 0.0625, 1.0f / {length}}})""",
            {"x": x, "counts": np.array([3] * 5 + [2] * 11, np.int32)}
            | {key: np.zeros(16, FLOAT) for key in ["means", "squares", "a", "b"]}
            | {key: normal(FLOAT, 1) for key in ["mean", "variance"]},
            {key: np.ma.masked_all(16) for key in ["means", "squares", "a", "b"]}
            | {"mean": values.mean(), "variance": values.var()},
        )


def _digamma(x):
    step = 1e-5
    return np.vectorize(lambda at: (math.lgamma(at + step) - math.lgamma(at - step)) / (2 * step))(x)


def activation_cases():
    for dtype, name in _NAMES.items():
        tensors = {"x": np.linspace(-4.37, 6.41, 77).astype(dtype), "g": normal(dtype, 77)}
        x, gate = wide(*tensors.values())
        gelu = 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
        curve = -0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2 + 0.5
        part = x - np.floor(x)
        results = {
            "Gelu(y, x, 77)": gelu,
            "FasterGelu(y, x, memory.scratch(256), 77)": x / (1 + np.exp(-1.702 * x)),
            "FasterGeluV2(y, x, 77)": x * (np.sign(x) * curve + 0.5),
            "Swish(y, x, 77, 1.5)": x / (1 + np.exp(-1.5 * x)),
            "SwiGLU(y, g, x, 0.5)": gate * x / (1 + np.exp(-0.5 * x)),
            "GeGLU(y, g, x, memory.scratch(256))": gate * gelu,
            "ReGlu(y, g, x, 77)": gate * np.maximum(x, 0),
            f"Exp<{name}, 0>(y, x, 77)": np.exp(x),
            f"Exp<{name}, 2>(y, x, 77)": np.exp(np.floor(x)) * (1 + part + part**2 / 2),
            "Lgamma(y, x, 77)": np.vectorize(math.lgamma)(x),
            "Digamma(y, x, 77)": _digamma(x),
        }
        yield Case(
            f"activations_{name}",
            "; ".join(call.replace("(y,", f"(y{number},") for number, call in enumerate(results)),
            tensors | {f"y{number}": tensors["g"] for number in range(len(results))},
            {f"y{number}": values for number, values in enumerate(results.values())},
        )
    x = normal(FLOAT, 16)
    lost = np.where(np.arange(16) < 8, np.nan, x)
    yield Case(
        "data_in_the_scratch_is_lost",
        """Sin(y, x, a.ReinterpretCast<uint8_t>()); Gelu(y, x, b.ReinterpretCast<uint8_t>(), 16);
        Floor(y, x, c.ReinterpretCast<uint8_t>()); Tanh(y, x, y.ReinterpretCast<uint8_t>())""",
        dict.fromkeys("xyabc", x),
        {"y": np.tanh(x), "a": lost, "b": lost},
    )


def _rounded(values):
    return np.clip(np.rint(values), -128, 127)


def quantisation_cases():
    for dtype, name in _NAMES.items():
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
    for (dtype, name), repeats in zip(_NAMES.items(), [6, 21], strict=True):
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


def _transpose_case(number, source, result, sizes):
    return Case(
        f"transpose_{number}",
        f"""ConfusionTransposeTiling t; GetTransposeTilingInfo(shape({{{sizes}}}), 1024, 2, {number}, t);
        Transpose(y, x, TransposeType({number}), t)""",
        {"x": np.ma.filled(source, 0), "y": np.zeros(result.size, HALF)},
        {"y": result},
        exact=True,
    )


def reshaping_cases():
    x = normal(FLOAT, 8, 16)
    yield Case(
        "padding",
        """PadTiling t; UnPadTiling u; UnPadTilingFunc(shape({8, 16}), 0, 4, u); UnPad(a, x, {0, 3}, u);
        PadTilingFunc(shape({8, 13}), shape({8, 13}), 0, 4, t); Pad(b, a, {1, 2, 7}, t);
        PadTilingFunc(shape({8, 16}), shape({8, 14}), 0, 4, t); Pad(c, x, {0, 2, -1}, t)""",
        {"x": x, "a": np.zeros((8, 13), FLOAT), "b": x, "c": x},
        {"a": x[:, :13], "b": np.pad(x[:, :13], [(0, 0), (1, 2)], constant_values=7)}
        | {"c": np.pad(x[:, :14], [(0, 0), (0, 2)], constant_values=-1)},
        exact=True,
    )
    heads = normal(HALF, 2, 3, 16, 32)
    swapped = heads.swapaxes(1, 2)
    yield _transpose_case(1, fractals(heads), swapped, "2, 3, 16, 32")
    yield _transpose_case(2, fractals(heads), fractals(swapped), "2, 3, 16, 32")
    joined, apart = padded(swapped[..., :21].reshape(2, 16, 63), 64), padded(heads[..., :21], 32)
    yield _transpose_case(3, fractals(joined), fractals(apart), "2, 3, 16, 21")
    yield _transpose_case(4, fractals(joined), apart, "2, 3, 16, 21")
    yield _transpose_case(5, fractals(apart), joined, "2, 3, 16, 21")
    yield _transpose_case(6, fractals(apart), fractals(joined), "2, 3, 16, 21")
    yield _transpose_case(7, heads[0, 0], heads[0, 0].T, "16, 32")

    x = normal(HALF, 3, 18, 2, 16)
    groups = np.pad(x[..., :6], [(0, 13), (0, 14), (0, 0), (0, 0)]).reshape(16, 2, 16, 2, 6)
    for name, result in [
        ("NDC1HWC0", groups[:3].transpose(0, 3, 1, 4, 2)),
        ("FRACTAL_Z_3D", groups.transpose(3, 1, 4, 0, 2)),
    ]:
        yield Case(
            f"trans_data_{name}",
            f"""static constexpr TransDataConfig there{{DataFormat::NCDHW, DataFormat::{name}}};
            static constexpr TransDataConfig back{{DataFormat::{name}, DataFormat::NCDHW}};
            auto plain = MakeLayout(MakeShape(3, 18, 2, 2, 3), MakeStride());
            auto other = MakeLayout(MakeShape({str(result.shape)[1:-1]}), MakeStride());
            TransData<there>(y, x, TransDataParams<decltype(plain), decltype(other)>{{plain, other}});
            TransData<back>(z, y, TransDataParams<decltype(other), decltype(plain)>{{other, plain}})""",
            {"x": x, "y": np.ones(result.size, HALF), "z": np.zeros_like(x)},
            {"y": result, "z": padded(x[..., :6], 16)},
            exact=True,
        )
