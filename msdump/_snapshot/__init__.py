"""Copying a launch's tensors, and deciding which copies to keep."""
