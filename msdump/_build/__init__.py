"""The compiler driver, which builds Ascend C for the simulated runtime."""
