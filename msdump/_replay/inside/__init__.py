"""Looks inside a kernel that runs on the simulated device: where a value came from, what ran when, and at what cost."""
