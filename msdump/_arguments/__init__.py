"""Reading an argument block as arguments."""
