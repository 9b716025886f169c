"""The host's side of a source: each kernel's body becomes a stub that launches it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msdump._build.compilation import compile_text
from msdump._build.device_functions import REFUSAL, without_device_bodies, without_marks
from msdump._build.diagnostics import Refused
from msdump._build.entries import Entry, declarations, keyword_edits
from msdump._build.exports import Export
from msdump._build.launches import launches_as_calls
from msdump._build.mangling import demangle
from msdump._build.tiling_keys import without_declarations
from msdump._build.unit import Edit, Unit, escaped

# A stub leaves its number in the assembly, after the line that names its symbol.
_SYMBOL_OR_STUB = re.compile(
    r'^\s*(?:\.type\s+"?([^\s,"]+)"?, *[@%]function|\.set \.Lmsdump_stub, (\d+))', re.MULTILINE
)
_MODULE = (
    'extern "C" __attribute__((visibility("hidden"))) const ::msdump_sim::Module::Contents msdump_contents;\n'
    "static ::msdump_sim::Module& msdump_module() {{\n"
    "static ::msdump_sim::{}Module module(msdump_contents); return module; }}\n"
)


def compile_to_assembly(
    unit: Unit, flags: Sequence[str], output: Path, after: str = "", *, by_key: bool = False
) -> list[tuple[str, Export]]:
    """Gives the entries and instances that the code has, each with the symbol of its stub."""
    entries = [entry for entry in declarations(unit) if entry.body]
    edits = [*keyword_edits(unit), *launches_as_calls(unit), *without_declarations(unit)]
    edits += [edit for number, entry in enumerate(entries) for edit in _stub(entry, number)]

    def assembly_with(more: Iterable[Edit]) -> str:
        text = unit.rewritten([*edits, *more], _MODULE.format("Registered" if by_key else "Loaded"), after)
        compile_text(unit, [*unit.compiler.host_flags, *flags], without_marks(text), output)
        return output.read_text(encoding="utf-8", errors="surrogateescape")

    assembly = assembly_with(without_device_bodies(unit))
    # Host code may call one of those functions, or construct a global object with one.
    if REFUSAL in assembly:
        try:
            assembly = assembly_with(())
        except Refused:
            output.write_text(assembly, encoding="utf-8", errors="surrogateescape")

    stubs, symbol = {}, ""
    for name, number in _SYMBOL_OR_STUB.findall(assembly):
        symbol = name or symbol
        if number:
            stubs[symbol] = int(number)
    found = []
    for (symbol, number), instance in zip(stubs.items(), demangle(list(stubs)), strict=True):
        entry = entries[number]
        if entry.specialisation:
            entry = next((each for each in entries if each.name == entry.name and each.template), entry)
        if instance and (entry.template or entry.is_overloaded):
            export = Export(symbol, entry, instance.arguments, signature=instance.signature * entry.is_overloaded)
        else:
            export = Export(entry.name, entry)
        found.append((symbol, export))
    return sorted(found, key=lambda stub: (bool(stub[1].entry.template), stub[1].entry.name_at))


def contents_in_assembly(image: Path, stubs: Sequence[tuple[str, Export]]) -> str:
    """Module::Contents of host_launch.h: the device's object, and the function in it for each stub."""
    lines = [".section .rodata", ".balign 16", f'.Lmsdump_image: .incbin "{escaped(image)}"']
    lines += [f'.Lmsdump_name_{number}: .asciz "{export.name}"' for number, (_, export) in enumerate(stubs)]
    lines += ['.section .data.rel.ro, "aw"', ".balign 8", ".Lmsdump_functions:"]
    lines += [f'.quad "{stub}", .Lmsdump_name_{number}, {each.key or 0}' for number, (stub, each) in enumerate(stubs)]
    lines += [".quad 0, 0, 0", f"msdump_contents: .quad .Lmsdump_image, {image.stat().st_size}, .Lmsdump_functions"]
    return "\n".join(["", *lines, ""])


def _stub(entry: Entry, number: int) -> Iterator[Edit]:
    names: dict[str, list[str]] = {"template": [], "function": []}
    for kind, parameters in (("template", entry.template or ()), ("function", entry.parameters)):
        for position, parameter in enumerate(parameters):
            name = parameter.name or f"msdump_{kind}_parameter_{position}"
            names[kind].append(name + "..." * parameter.is_pack)
            if parameter.name is None:
                yield Edit(parameter.end, parameter.end, name)
    arguments = entry.specialisation or (f"<{', '.join(names['template'])}>" if entry.template else "")
    types = ", ".join(re.sub(r"^(\w+)", r"decltype(\1)", name) for name in names["function"])
    itself = f"static_cast<void (*)({types})>(&{entry.qualified_name}{arguments})"
    call = f"::msdump_sim::launch({', '.join(['msdump_module()', itself, *names['function']])})"
    yield Edit(entry.body.start, entry.body.stop, f'{{ asm volatile(".set .Lmsdump_stub, {number}"); {call}; }}')
