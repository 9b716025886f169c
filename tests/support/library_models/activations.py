"""Cases for the activation functions."""

import math

import numpy as np

from support.library_cases import Case
from support.library_models.tensors import FLOAT, NAMES, normal, wide


def _digamma(x):
    step = 1e-5
    return np.vectorize(lambda at: (math.lgamma(at + step) - math.lgamma(at - step)) / (2 * step))(x)


def activation_cases():
    for dtype, name in NAMES.items():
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
