"""Reads the entry and its template arguments out of a mangled name."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from msdump._errors import MsdumpError
from msdump._kernel.demangling import in_source_words
from msdump._kernel.names import without_mix_suffix

_MANGLED = re.compile(r"_Z\w{1,40000}")
# A name may come from a stranger's capture, and this text gets compiled. It can only name types and numbers.
_INSTANCE = re.compile(r"(?:void )?(?:\w*::)*(\w+)(<[\w:<>,()*& -]*>)?")
_SIGNATURE = re.compile(r"\([\w:<>,()*& -]*\)")


@dataclass(frozen=True)
class Instance:
    entry: str
    # With their brackets; empty if the entry is no template.
    arguments: str = ""
    # The types of its parameters, in parentheses; empty if they are not known.
    signature: str = ""

    @property
    def parameter_count(self) -> int:
        types, removed = self.signature[1:-1], 1
        while removed:
            types, removed = re.subn(r"<[^<>]*>|\([^()]*\)", "", types)
        return types.count(",") + bool(types.strip())


def parse_instance(text: str) -> Instance | None:
    """Parses text such as `add<half, 8>` or `add(uint8_t*, int)`."""
    text, depth = text.strip(), 0
    start = len(text)
    while text.endswith(")") and start > 0 and (depth or start == len(text)):
        start -= 1
        depth += (text[start] == ")") - (text[start] == "(")
    match = _INSTANCE.fullmatch(text[:start])
    return match and Instance(match[1], match[2] or "", text[start:] if _SIGNATURE.fullmatch(text, start) else "")


def instance_of(kernel: str) -> Instance | None:
    """Returns None if the name is not mangled. The name may end in a tiling key."""
    name = without_mix_suffix(kernel)
    return next(filter(None, demangle([name, re.sub(r"_\d+$", "", name)])), None)


def demangle(symbols: Sequence[str]) -> list[Instance | None]:
    mangled = [symbol for symbol in symbols if _MANGLED.fullmatch(symbol)]
    if not mangled:
        return [None] * len(symbols)
    try:
        # On its standard input, c++filt would end a name at the first letter outside ASCII.
        command = [b"c++filt", *(symbol.encode() for symbol in mangled)]
        output = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise MsdumpError(f"cannot run c++filt to read a kernel's name ({error}): install binutils") from error
    texts = dict(zip(mangled, output.stdout.splitlines(), strict=False))
    return [
        parse_instance(in_source_words(texts.get(symbol, ""))) if texts.get(symbol, symbol) != symbol else None
        for symbol in symbols
    ]
