"""Leaves ascendc/rare_calls.h out of the prelude of a text that names none of its calls."""

import re

_ENTERING = re.compile(r'^# 1 ".*/ascendc/rare_calls\.h" 1$', re.MULTILINE)
_LEAVING = re.compile(r'^# \d+ ".*/kernel_operator\.h" 2$', re.MULTILINE)
_CALL = re.compile(r"void (\w+)\(")


def without_rare_calls(prelude: str, text: str) -> str | None:
    """None if `text` may need them.

    Any overload of a name that the text has counts, since it could change which function is called. Without any
    other declaration the text can only fail to compile.
    """
    start = _ENTERING.search(prelude)
    end = _LEAVING.search(prelude, start.end()) if start else None
    if not (
        start and end and set(_CALL.findall(prelude, start.end(), end.start())).isdisjoint(re.findall(r"\w+", text))
    ):
        return None
    return prelude[: start.end() + 1] + prelude[end.start() :]
