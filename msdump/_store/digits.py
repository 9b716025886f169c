"""Writes one element of a tensor as text."""

import numpy as np

# Below this, a float64 holds every whole number.
MAX_EXACT = 1 << 53


def exact_text(value: np.generic) -> str:
    """Formats a number with enough digits to distinguish it from every other value of its type."""
    number = value.item()
    if not isinstance(number, float):
        return str(value)
    if number.is_integer() and abs(number) < MAX_EXACT:
        return f"{number:.0f}"
    # The narrow types all fit in a float32, whose shortest form is the nearer to the truth.
    # Python chooses the notation, because NumPy's choice depends on its version.
    return repr(float(str(np.float32(number))) if value.itemsize < 8 else number)
