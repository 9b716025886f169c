"""Finds the user's own line among the frames of a call stack."""

import re
from collections.abc import Sequence

_FILE = re.compile(r".* at (.*):\d+")
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/([^/]+)")
_STANDARD_LIBRARY = re.compile(r"/lib(64)?/python3\.\d+t?/")
_FRAMEWORKS = frozenset({"torch", "torch_npu", "triton", "acl"})
# Outside site-packages, a folder called torch may well be the user's. tiny_npu is that of examples/framework.
_FRAMEWORK_CHECKOUT = re.compile(r"/(torch_npu|tiny_npu|torchinductor_[^/]*)/")


def user_frame(stack: Sequence[str]) -> str | None:
    """Returns the innermost Python frame outside frameworks and the standard library.

    If there is none, it returns a native frame that has a line number.
    """
    files = [(frame, match[1]) for frame in stack if (match := _FILE.fullmatch(frame))]
    python = [(frame, file) for frame, file in files if file.endswith(".py") or file in ("<string>", "<stdin>")]
    return next((frame for frame, file in python or files if not _is_of_framework(file)), None)


def _is_of_framework(file: str) -> bool:
    if installed := _INSTALLED.match(file):
        return installed[1] in _FRAMEWORKS
    return bool(_FRAMEWORK_CHECKOUT.search(file) or _STANDARD_LIBRARY.search(file))
