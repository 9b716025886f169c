"""Getting the hooks into a process."""
