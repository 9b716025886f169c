"""Kernel binaries, and the files that describe them."""
