"""Runtime calls in, launches out. Nothing here does I/O."""
