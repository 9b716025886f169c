"""Cases for the normalising calls."""

import numpy as np

from support.library_cases import Case
from support.library_models.tensors import FLOAT, HALF, NAMES, normal, padded, wide


def _normalised(x, axis=-1):
    mean, variance = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
    return (x - mean) / np.sqrt(variance + 0.125), mean, variance


def norm_cases():
    for dtype, name in NAMES.items():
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
