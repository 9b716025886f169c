"""Cases for the calls that pad and transpose."""

import numpy as np

from support.library_cases import Case
from support.library_models.tensors import FLOAT, HALF, fractals, normal, padded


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
