"""One HTML file that shows a capture."""
