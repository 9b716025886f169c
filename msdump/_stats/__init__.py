"""Ranking kernels by their time."""
