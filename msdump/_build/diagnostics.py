"""Reduces the compiler's output to what concerns the user's own files."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._paths import sim_home

ONLY_FOR_950 = "the Ascend 950, which is not simulated"

_MAX_SHOWN = 5
_MAX_COLUMNS = 300

_LOCATED = re.compile(r"(?P<place>.+?:\d+)(?::\d+)?: +(?P<kind>(?:fatal )?error: |note: |required from )(?P<text>.*)")
_SYSTEM_HEADER = re.compile(r"/usr/include/|.*/(lib/gcc|lib/clang|include/c\+\+)/")
# In each of these, the wordings of g++ come first and those of clang follow.
_MISSING_FROM_ASCENDC = re.compile(
    r"'(\w+)' (?:is not a member of|in namespace) 'AscendC\b"
    r"|'AscendC::([\w:]+)' has not been declared"
    r"|'(?:class|struct) AscendC::.*' has no member named '(\w+)'"
    r"|no (?:member|type|template) named '(\w+)' in (?:namespace )?'AscendC\b"
)
_UNDECLARED = re.compile(
    r"'(?:::)?(\w+)' (?:was not declared in this scope|has not been declared|does not name a type|is not a namespace)"
    r"|(?:use of undeclared identifier|unknown type name|no template named) '(\w+)'$"
)
_NO_SUCH_FORM = re.compile(r"no matching (?:member )?function for call to '(?:.*?::)??(\w+)(?:<.*?>)?[(']")
_ASSERTION = re.compile(
    r"static assertion failed: (.*)|static.assert\w* failed (?:due to requirement '.*?':? )?\"?(.*)"
)
# Ascend C's functions and types are in camel case. Its intrinsics and its C API are not.
_LIKE_ASCENDC = re.compile(
    r"[A-Z]+[a-z]\w*|matmul|(asc|copy_[a-z0-9]+_to)_\w+|set_(vector_)?mask\w*"
    r"|v(add|sub|mul|div|max|min|abs|exp|ln|sqrt|relu|conv|cmp|sel|cadd|cmax|cmin|gather|ector_dup)\w*"
)
_OF_THE_950 = re.compile(
    r"(MicroAPI|Reg|Simt)(::.*)?|RegTensor|MaskReg|__(simt|simd)_(vf|callee)__|__VEC_SCOPE__|threadIdx|__launch_bounds__"
    r"|(fp8_e\w+|fp4x2_e\w+|float8_e\w+|hifloat8)_t"
)
_PASSING_TROUBLE = re.compile(
    "internal compiler error|signal terminated|No space left|quota exceeded|Cannot allocate"
    "|PCH file|precompiled header|AST file"
)
_ARGUMENT_MACRO = re.compile(r"(?:ORIG_)?(DTYPE_\w+)")
_SUBSET = (
    "run `msdump manual kernels` to see what the simulator supports, or replay with --model, which works for any kernel"
)
_HINTS = {
    "undefined reference to `main'": "A program needs a main function. To build only the kernels, name the output .o.",
    "undefined reference": "A kernel must define everything that it uses: #include the missing definitions.",
    "No such file or directory|file not found": "Give the folders that hold the kernel's headers with -I.",
}


class Refused(MsdumpError):
    """The compiler found errors in the text, and would find them again."""

    def __init__(self, message: str, count: int = 1, is_final: bool = False) -> None:
        super().__init__(message)
        self.count = count
        # No other compiler could do better.
        self.is_final = is_final
        # The name that the first error found no declaration of.
        self.undeclared: str | None = None


@dataclass
class _Error:
    place: str
    text: str
    is_in_ours: bool
    # Whether the compiler offered functions of ours as candidates.
    about_ours: bool = False


def explain(output: str, source: Path) -> str:
    output = output.encode(errors="replace").decode()
    lines = list(dict.fromkeys(f"{error.place}: {error.text}" for error in _errors(output)))
    lines = lines or [line for line in output.splitlines() if not re.search(r"in function|^collect2|^clang", line)]
    shown = [line[:_MAX_COLUMNS] for line in lines[:_MAX_SHOWN]]
    if len(lines) > len(shown):
        shown.append(f"... and {len(lines) - len(shown)} more")
    hints = [hint for pattern, hint in _HINTS.items() if re.search(pattern, output)]
    return "\n".join([f"cannot compile {source}:", *shown, *hints[:1]])


def has_errors(output: str) -> bool:
    """Whether the compiler rejected the text. It is false if the compiler crashed or ran out of memory or disk."""
    return bool(_errors(output)) and not _PASSING_TROUBLE.search(output)


def undeclared_names(output: str) -> set[str]:
    return _undeclared_in(_errors(output))


def unknown_types(macros: Collection[str]) -> str:
    """Returns the end of a message that asks the user to define all these macros."""
    names = sorted({macro.removeprefix("ORIG_") for macro in macros})
    if len(names) == 1:
        return f"the type that {names[0]} stands for is not known: define it, for example -D{names[0]}=half"
    example = " ".join(f"-D{name}=half" for name in names)
    return f"the types that {', '.join(names)} stand for are not known: define them, for example {example}"


def refusal(output: str, source: Path, library: str, words: Collection[str]) -> Refused:
    """`library` is the text of our headers, and `words` are the tokens of the user's."""
    errors = _errors(output.encode(errors="replace").decode())
    if not errors:
        return Refused(explain(output, source))
    refused = _refusal(errors, library, words) or Refused(explain(output, source) + _about_950(words), len(errors))
    refused.undeclared = _name_in(_MISSING_FROM_ASCENDC, errors[0].text) or _name_in(_UNDECLARED, errors[0].text)
    return refused


def _refusal(errors: list[_Error], library: str, words: Collection[str]) -> Refused | None:
    """Returns a one-line error if the cause is clear."""
    first, count = errors[0], len(errors)
    if any(_ARGUMENT_MACRO.fullmatch(name) for name in _undeclared_in(errors)):
        # The compiler stops early, and says nothing of the arguments of a template that it could not read.
        return Refused(f"{first.place}: {unknown_types(list(filter(_ARGUMENT_MACRO.fullmatch, words)))}", count, True)
    if first.about_ours and (match := _NO_SUCH_FORM.match(first.text)):
        call = first.text.partition("'")[2].replace("AscendC::", "").rstrip("'")[:_MAX_COLUMNS]
        problem = f"no simulated form of {match[1]} takes these arguments{f': {call}' * (call != match[1])}"
        return Refused(
            f"{first.place}: {problem}; check the arguments, or run `msdump manual kernels` to see what is supported",
            count,
        )
    if assertion := _name_in(_ASSERTION, first.text):
        return Refused(f"{first.place}: {assertion.rstrip(chr(34))[:_MAX_COLUMNS]}", count, first.is_in_ours)
    if missing := _about_missing_names(errors, library):
        return Refused(f"{first.place}: {missing}", count)
    return None


def _errors(output: str) -> list[_Error]:
    """An error inside one of msdump's headers is reported at the user's line that led to it."""
    errors: list[_Error] = []
    caller: str | None = None
    for place, kind, text in _located_lines(output):
        is_ours = place.startswith(str(sim_home()))
        is_users = bool(place) and not (is_ours or _SYSTEM_HEADER.match(place))
        if "error" in kind:
            errors.append(_Error(place if is_users else caller or place, text, is_ours))
        elif "required" in kind or not place:
            # g++ gives the way to an error before it, and clang after it.
            caller = (caller or place) if is_users else caller if place else None
        elif errors and is_users and text.startswith("in instantiation") and _is_foreign(errors[-1].place):
            errors[-1].place = place
        elif errors and is_ours and text.startswith("candidate"):
            errors[-1].about_ours = True
    return errors


def _about_950(words: Collection[str]) -> str:
    name = next(filter(_OF_THE_950.fullmatch, words), None)
    return f"\nThe source uses {name}, which exists only on {ONLY_FOR_950}." if name else ""


def _undeclared_in(errors: list[_Error]) -> set[str]:
    return {name for error in errors if (name := _name_in(_UNDECLARED, error.text))}


def _is_foreign(place: str) -> bool:
    return place.startswith(str(sim_home())) or bool(_SYSTEM_HEADER.match(place))


def _located_lines(output: str) -> Iterator[tuple[str, str, str]]:
    """An empty place stands for the line with which g++ turns to another function."""
    for line in output.splitlines():
        if match := _LOCATED.match(line):
            yield match["place"], match["kind"], match["text"]
        elif ": In " in line:
            yield "", "", ""


def _about_missing_names(errors: list[_Error], library: str) -> str | None:
    name = _missing_name(errors[0].text)
    if name is None:
        return None
    if _OF_THE_950.fullmatch(name):
        return f"{name} exists only on {ONLY_FOR_950}: give the source for the Atlas A2, or use --model"
    is_qualified = _MISSING_FROM_ASCENDC.match(errors[0].text)
    if _declares(library, name):
        # The name is there, so the compiler's own words tell best where it was looked for.
        advice = "" if is_qualified else f"; if you mean the Ascend C function or type, write AscendC::{name}"
        return errors[0].text[:_MAX_COLUMNS] + advice
    missing = dict.fromkeys(filter(None, (_missing_name(error.text) for error in errors)))
    others = [other for other in missing if other != name and not _declares(library, other)]
    also = f" (nor {', '.join(others[:_MAX_SHOWN])})" if others else ""
    return f"{name} {'is not simulated' if is_qualified else 'is neither declared nor simulated'}{also}: {_SUBSET}"


def _declares(library: str, name: str) -> bool:
    """Whether msdump's headers declare the name outside any class. Such a declaration is not indented."""
    declaration = rf"^(?:\w[^\n(=]* )?(?:{name}\(|(?:struct|class|using|namespace) {name}\b)"
    return name in library and bool(re.search(declaration, library, re.MULTILINE))


def _missing_name(text: str) -> str | None:
    if name := _name_in(_MISSING_FROM_ASCENDC, text):
        return name
    if (name := _name_in(_UNDECLARED, text)) is None:
        return None
    # Only a scope gets this wording, such as the enumeration in CMPMODE::EQ.
    is_scope = name.isupper() and "has not been declared" in text
    return name if is_scope or _LIKE_ASCENDC.fullmatch(name) or _OF_THE_950.fullmatch(name) else None


def _name_in(pattern: re.Pattern[str], text: str) -> str | None:
    match = pattern.match(text)
    return next(filter(None, match.groups()), None) if match else None
