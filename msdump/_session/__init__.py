"""One `run` or `attach`, from the first check to the closed capture."""
