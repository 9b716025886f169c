"""Reads the entry and its template arguments out of a mangled name."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from msdump._errors import MsdumpError
from msdump._kernel.names import without_mix_suffix

_MANGLED = re.compile(r"_Z\w{1,4000}")
# The device compiler's address spaces and built-in types.
_SPELLINGS = {r" AS\d+\b": "", r"\(anonymous namespace\)::": "", r"\b(__bf16|std::bfloat16_t)\b": "bfloat16_t"}
# A name may come from a stranger's capture, and this text gets compiled. It can only name types and numbers.
_INSTANCE = re.compile(r"(?:void )?(?:\w*::)*(\w+)(<[\w:<>,()*& -]*>)?")


@dataclass(frozen=True)
class Instance:
    entry: str
    # With their brackets; empty if the entry is no template.
    arguments: str = ""


def parse_instance(text: str) -> Instance | None:
    match = _INSTANCE.fullmatch(text.strip())
    return Instance(match[1], match[2] or "") if match else None


def instance_of(kernel: str) -> Instance | None:
    """None unless the name is mangled. It may end in a tiling key."""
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
    return [_without_parameters(texts.get(symbol, "")) for symbol in symbols]


def _without_parameters(text: str) -> Instance | None:
    for pattern, replacement in _SPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    if not text.endswith(")"):
        return None
    depth = 0
    for index in reversed(range(len(text))):
        depth += (text[index] == ")") - (text[index] == "(")
        if depth == 0:
            return parse_instance(text[:index])
    return None
