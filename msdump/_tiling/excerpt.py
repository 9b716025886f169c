"""Extracts the structs that are defined with tiling macros from a header whose host code needs CANN."""

import re
from pathlib import Path

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_WANTED = re.compile(
    r"\bBEGIN_TILING_DATA_DEF\b.*?\bEND_TILING_DATA_DEF\b"
    r"|\bREGISTER_TILING_DATA_CLASS\s*\([^)]*\)"
    # An array's length may be such a constant.
    r"|^(?:static )?const(?:expr)? (?:static )?(?:u?int\d*(?:_t)?|size_t) (?P<name>\w+) *=[\w *+()/-]+;",
    re.DOTALL | re.MULTILINE,
)
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(?:else|elif|pragma[ \t]+pack)\b", re.MULTILINE)


def macro_structs(header: Path) -> str | None:
    """Returns None if there are no such structs, or if the code that is left out could change them."""
    text = _COMMENT.sub(" ", header.read_text(errors="replace"))
    if "BEGIN_TILING_DATA_DEF" not in text or _CONDITIONAL.search(text):
        return None
    kept: list[str] = []
    for match in reversed(list(_WANTED.finditer(text))):
        if not match["name"] or any(re.search(rf"\b{match['name']}\b", later) for later in kept):
            kept.append(match[0])
    body = ";\n".join(reversed(kept))
    return (
        f'#include "register/tilingdata_base.h"\n#include "tiling/tiling_api.h"\nnamespace optiling {{\n{body};\n}}\n'
    )
