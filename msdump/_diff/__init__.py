"""Finding the first launch that differs between two captures."""
