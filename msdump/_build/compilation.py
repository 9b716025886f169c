"""Compiles the rewritten text of a unit. Our headers, which are most of it, are precompiled."""

import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msdump._build import toolchain
from msdump._build.diagnostics import has_errors, refusal, undeclared_names
from msdump._build.rare_calls import without_rare_calls
from msdump._build.unit import Unit, escaped
from msdump._cache import cached_prelude

# The header's text goes into the result, so that clang does not look for the file later.
_CLANG_PRECOMPILING = ("-Xclang", "-fmodules-embed-all-files")


def compile_text(unit: Unit, flags: Sequence[str], text: str, output: Path) -> None:
    """`text` follows the unit's prelude. An output named .s gets assembly."""
    short_prelude = without_rare_calls(unit.prelude, text)
    result = _attempt(unit, short_prelude, flags, text, output)
    if result.returncode != 0 and short_prelude != unit.prelude:
        result = _attempt(unit, unit.prelude, flags, text, output)
    # The vendor's compiler finds `ReduceSum<float>(...)` through its arguments' namespace; g++ does so from C++20.
    if not unit.compiler.is_clang and any(
        _is_function_template(unit, name) for name in undeclared_names(result.stderr)
    ):
        result = _attempt(unit, unit.prelude, [*flags, "-std=c++2a"], text, output)
    if result.returncode == 0:
        return
    # A refusal is cached, so a full disk must not count as one.
    if not has_errors(result.stderr):
        raise toolchain.failure(result, unit.source)
    raise refusal(result.stderr, unit.source, unit.prelude, unit.words)


def _is_function_template(unit: Unit, name: str) -> bool:
    followers = {unit.at(at + 1) for at in unit.find(name)}
    return "<" in followers and ("(" in followers or f" {name}(" in unit.prelude)


def _attempt(
    unit: Unit, prelude: str, flags: Sequence[str], text: str, output: Path
) -> subprocess.CompletedProcess[str]:
    compiler = unit.compiler
    options = [*flags, "-pipe", "-S" if output.suffix == ".s" else "-c", "-x", "c++-cpp-output", "-", "-o", str(output)]
    # The first line names the file in the debugging information.
    first_line = f'# 1 "{escaped(unit.source.absolute())}"\n'
    if precompiled := _precompiled(unit.compiler, prelude, flags):
        if compiler.is_clang:
            result = compiler.attempt(
                [*options, "-Xclang", "-fno-validate-pch", "-Xclang", "-include-pch", "-Xclang", str(precompiled)],
                first_line + text,
            )
        else:
            result = compiler.attempt(
                options, f'{first_line}#pragma GCC pch_preprocess "{escaped(precompiled)}"\n{text}'
            )
        if result.returncode == 0 or (has_errors(result.stderr) and precompiled.name not in result.stderr):
            return result
        # It is damaged, or another build of the same compiler made it.
        with suppress(OSError):
            precompiled.unlink()
    return compiler.attempt(options, first_line + prelude + text)


def _precompiled(compiler: toolchain.Compiler, prelude: str, flags: Sequence[str]) -> Path | None:
    def build(path: Path) -> bool:
        with tempfile.NamedTemporaryFile(prefix="msdump-cc-") as header:
            header.write(prelude.encode(errors="surrogateescape"))
            header.flush()
            how = _CLANG_PRECOMPILING if compiler.is_clang else ("-fpreprocessed",)
            return compiler.attempt([*flags, *how, "-x", "c++-header", header.name, "-o", str(path)]).returncode == 0

    return cached_prelude([compiler.identity, *flags, prelude], build)
