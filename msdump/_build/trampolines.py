"""The functions through which the runtime enters a kernel."""

from msdump._build.core_types import MIX, Cores
from msdump._build.exports import Export, Side

# The sections in which the runtime finds the offset and size of each parameter.
PARAMETERS_PREFIX = ".msdump.params."
# MSDUMP_ENTRY_PREFIX in kernel_abi.h.
ENTRY_PREFIX = "msdump_entry_"
# The cube side of a mix kernel, which its vector side calls.
CUBE_PREFIX = "msdump_cube_"
# It becomes the entry if there is no vector side.
ALONE_PREFIX = "msdump_alone_"

_EXPORTED = 'extern "C" __attribute__((visibility("default"), externally_visible))'


def trampolines(side: Side) -> str:
    has_thread_locals = not {"thread_local", "__thread"}.isdisjoint(side.unit.words)
    return "".join(_trampoline(export, cores or MIX, side.is_cube, has_thread_locals) for export, cores in side.exports)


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
    return (
        f'{text}__attribute__((used, retain, section("{PARAMETERS_PREFIX}{name}"))) static constexpr auto '
        f"msdump_layout_{name} = msdump_sim::layout_of({export.address});\n"
    )
