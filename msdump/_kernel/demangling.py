"""A kernel's name as its author wrote it. The C++ library that NumPy needs does the work, so no compiler is needed."""

import re
import zlib
from collections.abc import Callable
from functools import cache, lru_cache

# Longer template arguments would fill a table, and a checksum tells them apart as well.
_MAX_SHOWN = 100
# A name may come from a stranger, and each reference to an earlier part of it can double the demangled text.
_MAX_MANGLED = 400
_MAX_REFERENCES = 8
_REFERENCE = re.compile(r"S[0-9A-Z]*_")
_PACK_EXPANSION = re.compile(r"(?=.*(Dp|sp|sZ|f[lrLR]))(?=.*T[0-9]*_)")

_START = re.compile(r"_Z(N?)")
_LENGTH = re.compile(r"L?([1-9][0-9]{0,3})")
# The device compiler's address spaces and built-in types.
_DEVICE_SPELLINGS = {r" AS\d+\b": "", r"\(anonymous namespace\)::": "", r"\b(__bf16|std::bfloat16_t)\b": "bfloat16_t"}
_SHORT_SPELLINGS = {
    r"[\w:]*\bFloat16<10u?>": "half",
    r"[\w:]*\bFloat16<7u?>": "bfloat16_t",
    r"\b(\d+)u?l{0,2}\b": r"\1",
    r" (?=>)": "",
}


@lru_cache(maxsize=4096)
def readable_name(kernel: str) -> str:
    """`twice<64>` for `_Z5twiceILi64EEvPf`. A name that is not mangled stays as it is."""
    name, end = _qualified_name(kernel)
    if not name:
        return kernel
    if not kernel.startswith("I", end):
        return name
    text = _instance(kernel, end)
    return text if text and len(text) <= _MAX_SHOWN else f"{name}<#{zlib.crc32(ascii(kernel).encode()):08x}>"


@lru_cache(maxsize=4096)
def source_names(kernel: str) -> tuple[str, ...]:
    """What a user may call a mangled kernel: with or without its namespaces and its template arguments."""
    name = _qualified_name(kernel)[0]
    if not name:
        return ()
    arguments = readable_name(kernel).removeprefix(name)
    endings = ("", arguments, arguments.replace(", ", ","))
    return tuple({start + ending: None for start in (name, name.rpartition("::")[2]) for ending in endings})


def in_source_words(text: str) -> str:
    return _respelt(text, _DEVICE_SPELLINGS)


def _respelt(text: str, spellings: dict[str, str]) -> str:
    for pattern, replacement in spellings.items():
        text = re.sub(pattern, replacement, text)
    return text


def _qualified_name(kernel: str) -> tuple[str, int]:
    """Returns the name and the position after it. The name is empty if the kernel's name is not mangled."""
    if not (start := _START.match(kernel)):
        return "", 0
    parts: list[str] = []
    end = start.end()
    while (start[1] or not parts) and (length := _LENGTH.match(kernel, end)):
        # The length counts bytes.
        size = int(length[1])
        data = kernel[length.end() : length.end() + size].encode(errors="replace")[:size]
        if len(data) < size or not (part := data.decode(errors="replace")).isidentifier():
            return "", 0
        parts.append(part)
        end = length.end() + len(part)
    return "::".join(part for part in parts if not part.startswith("_GLOBAL__N")), end


def _instance(kernel: str, start: int) -> str | None:
    """Without its parameters, a function's symbol reads as a variable's. That is the shortest start that demangles."""
    for closer in re.finditer("E", kernel[start:_MAX_MANGLED]):
        symbol = kernel[: start + closer.end()]
        if len(_REFERENCE.findall(symbol, start)) > _MAX_REFERENCES or _PACK_EXPANSION.match(symbol, start):
            break
        if text := _demangler()(symbol):
            return _respelt(in_source_words(text[: 4 * _MAX_MANGLED]), _SHORT_SPELLINGS)
    return None


@cache
def _demangler() -> Callable[[str], str | None]:
    # Most names are not mangled, and `ls` must start quickly.
    import ctypes

    try:
        demangle, free = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"], ctypes.CDLL(None).free
    except (OSError, AttributeError):
        return lambda _symbol: None
    demangle.restype, demangle.argtypes, free.argtypes = ctypes.c_void_p, [ctypes.c_char_p] * 4, [ctypes.c_void_p]

    def demangled(symbol: str) -> str | None:
        if not (address := demangle(symbol.encode(errors="replace"), None, None, None)):
            return None
        text = ctypes.string_at(address).decode(errors="replace")
        free(address)
        return text

    return demangled
