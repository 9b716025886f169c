"""What is known about a kernel: its binary, its signature and its arguments."""
