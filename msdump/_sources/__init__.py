"""Finds the source of a kernel's operator from the kernel's name. Files are only read, and never run."""
