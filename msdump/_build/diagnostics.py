"""Reduces the compiler's output to what concerns the user's own files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msdump._paths import sim_home

_MAX_SHOWN = 5
_MAX_COLUMNS = 300

_LOCATED = re.compile(r"(?P<place>.+?:\d+)(?::\d+)?: +(?P<kind>(?:fatal )?error: |note: |required from )(?P<text>.*)")
_SYSTEM_HEADER = re.compile(r"/usr/include/|.*/(lib/gcc|include/c\+\+)/")
_MISSING_FROM_ASCENDC = re.compile(
    r"'(\w+)' (?:is not a member of|in namespace) 'AscendC\b"
    r"|'AscendC::([\w:]+)' has not been declared"
    r"|'(?:class|struct) AscendC::.*' has no member named '(\w+)'"
)
_UNDECLARED = re.compile(
    r"'(\w+)' (?:was not declared in this scope|has not been declared|does not name a type|is not a namespace-name)"
)
# Ascend C's functions and types are in camel case. Its intrinsics and its C API are not.
_LIKE_ASCENDC = re.compile(
    r"[A-Z]+[a-z]\w*|matmul|(asc|copy_[a-z0-9]+_to)_\w+|set_(vector_)?mask\w*"
    r"|v(add|sub|mul|div|max|min|abs|exp|ln|sqrt|relu|conv|cmp|sel|cadd|cmax|cmin|gather|ector_dup)\w*"
)
_NO_SUCH_FORM = re.compile(r"no matching function for call to '(?:.*?::)??(\w+)(?:<.*?>)?\(")
_ARGUMENT_MACRO = re.compile(r"'((?:ORIG_)?DTYPE_\w+)' (?:was not declared|has not been declared|does not name)")
_SUBSET = "docs/kernels.md and docs/vector-calls.md list what is, and --model replays any kernel"
_HINTS = {
    "undefined reference to `main'": "A program needs a main function. To build only the kernels, name the output .o.",
    "undefined reference": "A kernel must define all that it uses: #include the missing definitions.",
    "No such file or directory": "Give the folders that hold the kernel's headers with -I.",
}


@dataclass
class _Error:
    place: str
    text: str
    # Whether the compiler offered functions of ours as candidates.
    about_ours: bool = False


def explain(output: str, source: Path) -> str:
    errors = list(_errors(output))
    if errors and (refusal := _refusal(errors)):
        return refusal
    lines = list(dict.fromkeys(f"{error.place}: {error.text}" for error in errors))
    lines = lines or [line for line in output.splitlines() if not re.search(r"in function|^collect2", line)]
    shown = [line[:_MAX_COLUMNS] for line in lines[:_MAX_SHOWN]]
    if len(lines) > len(shown):
        shown.append(f"... and {len(lines) - len(shown)} more")
    hints = [hint for text, hint in _HINTS.items() if text in output]
    return "\n".join([f"cannot compile {source}:", *shown, *hints[:1]])


def _errors(output: str) -> Iterator[_Error]:
    """An error inside a header of ours is put on the user's line that led to it."""
    ours = str(sim_home())
    caller: str | None = None
    last: _Error | None = None
    for line in output.splitlines():
        match = _LOCATED.match(line)
        if match is None:
            caller = None if ": In " in line else caller
            continue
        place, kind = match["place"], match["kind"]
        is_users = not (place.startswith(ours) or _SYSTEM_HEADER.match(place))
        if "error" in kind:
            last = _Error(place if is_users else caller or place, match["text"])
            yield last
        elif "required" in kind and is_users:
            caller = caller or place
        elif last and place.startswith(ours) and match["text"].startswith("candidate"):
            last.about_ours = True


def _refusal(errors: list[_Error]) -> str | None:
    first = errors[0]
    if match := _ARGUMENT_MACRO.search(first.text):
        macro = match[1].removeprefix("ORIG_")
        return f"{first.place}: the type that {macro} stands for is not known: give it, as in -D{macro}=half"
    if first.about_ours and (match := _NO_SUCH_FORM.match(first.text)):
        call = first.text.partition("'")[2].replace("AscendC::", "").rstrip("'")[:_MAX_COLUMNS]
        return f"{first.place}: this form of {match[1]} is not simulated: {call}; {_SUBSET}"
    if first.text.startswith("static assertion failed: "):
        return f"{first.place}: {first.text.partition(': ')[2][:_MAX_COLUMNS]}"
    name = _missing_name(first.text)
    if name is None:
        return None
    others = [
        other for other in dict.fromkeys(_missing_name(error.text) for error in errors) if other and other != name
    ]
    also = f" (nor {', '.join(others[:_MAX_SHOWN])})" if others else ""
    problem = "is not simulated" if _MISSING_FROM_ASCENDC.match(first.text) else "is neither declared nor simulated"
    return f"{first.place}: {name} {problem}{also}: {_SUBSET}"


def _missing_name(text: str) -> str | None:
    if match := _MISSING_FROM_ASCENDC.match(text):
        return next(filter(None, match.groups()))
    match = _UNDECLARED.match(text)
    if match is None:
        return None
    # Only a scope gets this wording, such as the enumeration in CMPMODE::EQ.
    is_scope = match[1].isupper() and "has not been declared" in text
    return match[1] if is_scope or _LIKE_ASCENDC.fullmatch(match[1]) else None
