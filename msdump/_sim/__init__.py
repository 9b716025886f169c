"""Building Ascend C kernels for the simulated runtime."""
