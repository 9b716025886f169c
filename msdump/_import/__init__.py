"""Reading other tools' dumps into a capture."""
