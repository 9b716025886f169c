"""Rebuilds the runtime's state from its calls, and finds the launches. Nothing here does I/O."""
