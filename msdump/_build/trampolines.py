"""The functions through which the runtime enters a kernel, and the sections that describe them."""

from msdump._build.address_flow import flows_as_json
from msdump._build.core_types import MIX, Cores
from msdump._build.exports import Export, Side
from msdump._build.unit import Unit, escaped
from msdump._kernel.parameters import (
    CORES_PREFIX,
    FLOWS_PREFIX,
    FUNCTION_PREFIX,
    LAYOUT_PREFIX,
    NAMES_PREFIX,
    TYPES_PREFIX,
)

# It names what turned the compiler's automatic synchronisation off.
AUTO_SYNC_SECTION = ".msdump.auto_sync_off"
# MSDUMP_ENTRY_PREFIX in kernel_abi.h.
ENTRY_PREFIX = "msdump_entry_"
# The cube side of a mix kernel, which its vector side calls.
CUBE_PREFIX = "msdump_cube_"
# It becomes the entry if there is no vector side.
ALONE_PREFIX = "msdump_alone_"

_EXPORTED = 'extern "C" __attribute__((visibility("default"), externally_visible))'


def trampolines(side: Side) -> str:
    has_thread_locals = not {"thread_local", "__thread"}.isdisjoint(side.unit.words)
    texts = [_trampoline(export, cores or MIX, side.is_cube, has_thread_locals) for export, cores in side.exports]
    return "".join([*texts, *(_names(export, side.unit) for export, _ in side.exports if export.tells_names)])


def _trampoline(export: Export, cores: Cores, is_cube: bool, has_thread_locals: bool) -> str:
    """The weak symbol lets the vector side be linked with or without the other."""
    name, launch = export.name, "const MsdumpKernelLaunch* launch"
    moved = -1 if export.workspace is None else export.workspace
    marked = next((number for number, each in enumerate(export.entry.parameters) if each.is_system_workspace), moved)
    wrapper = f"{export.key or 0}ULL, {{{marked}, {moved}}}, {str(has_thread_locals).lower()}, {cores.vector}"
    cube_head = f"void {CUBE_PREFIX}{name}({launch}, const msdump_sim::Kernel* vector_side)"
    run = f"msdump_sim::run_entry({export.address}, *launch,"
    if is_cube:
        text = f"{_EXPORTED} {cube_head} {{ {run} {{{wrapper}, nullptr, vector_side}}); }}\n"
        text += f"{_EXPORTED} void {ALONE_PREFIX}{name}({launch}) {{ {CUBE_PREFIX}{name}(launch, nullptr); }}\n"
    else:
        text = f'extern "C" __attribute__((weak, visibility("hidden"))) {cube_head};\n'
        text += f"{_EXPORTED} void {ENTRY_PREFIX}{name}({launch}) {{ {run} {{{wrapper}, {CUBE_PREFIX}{name}}}); }}\n"
    text += _in_section(LAYOUT_PREFIX + name, f"auto msdump_layout_{name} = msdump_sim::layout_of({export.address})")
    text += _in_section(TYPES_PREFIX + name, f"auto msdump_types_{name} = msdump_sim::types_of({export.address})")
    if cores.cube:
        text += _in_section(CORES_PREFIX + name, f'char msdump_cores_{name}[] = "{"c" if is_cube else cores.vector}"')
    return text


def _names(export: Export, unit: Unit) -> str:
    name = export.name
    names = ",".join("" if each.is_pack else each.name or "" for each in export.entry.parameters)
    flows = escaped(flows_as_json(unit, export.entry))
    return (
        _in_section(NAMES_PREFIX + name, f'char msdump_names_{name}[] = "{names}"')
        + _in_section(FLOWS_PREFIX + name, f'char msdump_flows_{name}[] = "{flows}"')
        + _in_section(FUNCTION_PREFIX + name, f"auto msdump_function_{name} = {export.address}")
    )


def auto_sync_definition(turned_off_by: str) -> str:
    data = ", ".join(map(str, turned_off_by.encode(errors="surrogateescape")))
    return _in_section(AUTO_SYNC_SECTION, f"uint8_t msdump_sync_off[] = {{{data}, 0}}")


def _in_section(section: str, definition: str) -> str:
    return f'__attribute__((used, retain, section("{section}"))) static constexpr {definition};\n'
