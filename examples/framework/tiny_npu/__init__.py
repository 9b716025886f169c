"""A very small framework that treats the runtime as torch_npu does. It shares no code with torch_npu."""

from .graphs import Graph, UpdatedTask
from .memory import Pinned, Tensor, empty, from_values
from .operators import add, argmax, attention, embedding, linear, project, rms_norm, scatter
from .runtime import DeviceError, synchronize

__all__ = [
    "DeviceError",
    "Graph",
    "Pinned",
    "Tensor",
    "UpdatedTask",
    "add",
    "argmax",
    "attention",
    "embedding",
    "empty",
    "from_values",
    "linear",
    "project",
    "rms_norm",
    "scatter",
    "synchronize",
]
