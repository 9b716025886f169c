"""Text from a capture, made safe to print."""


def on_one_line(text: str) -> str:
    """A line break or a terminal's control code is spelled out, as in a Python string."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def encodable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()
