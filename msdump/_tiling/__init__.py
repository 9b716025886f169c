"""Tiling data as named fields: layouts from C++ headers, and decoding by them."""
