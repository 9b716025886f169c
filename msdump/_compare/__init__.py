"""Comparing tensors, for replay, `diff` and the report."""
