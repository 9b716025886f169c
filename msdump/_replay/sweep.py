"""The variants of a sweep, and the options that replay each one."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from msdump._errors import MsdumpError
from msdump._replay.options import ReplayOptions
from msdump._store.values import Value

MAX_COMBINATIONS = 10_000

_MACRO = re.compile(r"(?:-D\s*|(?:D|defines?|macro)[.:])([A-Za-z_]\w*)")


def combinations_of(sweep: Mapping[str, Sequence[Value]]) -> list[dict[str, Value]]:
    if any(isinstance(values, str) for values in sweep.values()):
        raise MsdumpError('a sweep takes lists of values, such as {"tile": [32, 64]}')
    macros = [macro for name in sweep if (macro := _macro_in(name))]
    if twice := next((macro for macro in macros if macros.count(macro) > 1), None):
        raise MsdumpError(f"the macro {twice} is swept twice: keep one")
    chosen = list(itertools.islice(itertools.product(*sweep.values()), MAX_COMBINATIONS + 1))
    if not 0 < len(chosen) <= MAX_COMBINATIONS:
        raise MsdumpError(f"a sweep needs from 1 to {MAX_COMBINATIONS} combinations: change the lists of values")
    return [dict(zip(sweep, values, strict=True)) for values in chosen]


def options_for(swept: Mapping[str, Value], options: ReplayOptions) -> ReplayOptions:
    """A swept value takes the place of one that --set or -D gives."""
    changes, defines = dict(options.changes or {}), list(options.defines)
    for name, value in swept.items():
        macro = _macro_in(name)
        others = [define for define in defines if define.partition("=")[0] != (macro or name)]
        if macro or others != defines:
            defines = [*others, f"{macro or name}={int(value) if isinstance(value, bool) else value!s}"]
        else:
            changes[name] = value
    return replace(options, changes=changes, defines=defines)


def with_macro_hint(reason: str, swept: Mapping[str, Value]) -> str:
    """A name in capitals that cannot be set was probably meant as a macro."""
    meant = (name for name in map(str, swept) if name.isupper() and reason.startswith(f"cannot set {name} "))
    return reason + "".join(f". To vary a macro, sweep -D{name}" for name in meant)


def _macro_in(name: object) -> str | None:
    """An argument may also be named by its number."""
    return match[1] if (match := _MACRO.fullmatch(str(name))) else None
