"""Links the compiled sides of kernels into one shared object."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msdump._build import toolchain
from msdump._build.core_types import uses_cube_unit, uses_vector_unit
from msdump._build.exports import Side
from msdump._build.trampolines import ALONE_PREFIX, CUBE_PREFIX, ENTRY_PREFIX
from msdump._errors import MsdumpError
from msdump._paths import sim_home

LINK_FLAGS = ("-shared", "-Wl,--as-needed", "-Wl,-z,defs", "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset")


def hooks_library() -> Path:
    return sim_home() / "lib64" / "libmsdump_hooks.a"


def link(sides: Sequence[Side], objects: Sequence[Path], scratch: Path) -> bytes:
    unit, needed = sides[0].unit, dict(_needed_objects(sides, objects))
    built, script = scratch / "kernel.so", scratch / "exports.map"
    script.write_text(f"{{ global: {ENTRY_PREFIX}*; local: *; }};\n")
    options = [*LINK_FLAGS, "-Xlinker", f"--version-script={script}", *map(str, needed), str(hooks_library())]
    on_vector = {export.name for side in needed.values() if not side.is_cube for export, _ in side.exports}
    alone = [export.name for side in needed.values() for export, _ in side.exports if export.name not in on_vector]
    options += [f'-Wl,--defsym="{ENTRY_PREFIX}{name}"="{ALONE_PREFIX}{name}"' for name in alone]
    # These two steps do for clang what -fwhole-program does for g++.
    if unit.compiler.is_clang:
        options.append("-Wl,--gc-sections")
        for path in needed if len(needed) > 1 else ():
            _make_private(path, unit.source)
    else:
        # It is for link-time optimisation, and takes time to load.
        options.append("-fno-use-linker-plugin")
    options += ["-o", str(built)]
    # Few kernels need the C++ library, and reading it takes most of the link's time.
    if unit.compiler.attempt([*options, "-nodefaultlibs", "-lc", "-lgcc"]).returncode != 0:
        unit.compiler.run(options, unit.source)
    return built.read_bytes()


def _needed_objects(sides: Sequence[Side], objects: Sequence[Path]) -> Iterator[tuple[Path, Side]]:
    """An open export keeps the sides whose units it uses, and runs on vector cores if it uses neither."""
    has_cube_side = False
    for side, path in zip(sides, objects, strict=True):
        if side.is_open and side.is_cube:
            is_needed = has_cube_side = uses_cube_unit(path.read_bytes())
        else:
            is_needed = not (side.is_open and has_cube_side) or uses_vector_unit(path.read_bytes())
        if is_needed:
            yield path, side


def _make_private(path: Path, source: Path) -> None:
    """An inline function differs from one key or core type to the next, so the linker must not merge its copies."""
    kept = [f"--keep-global-symbol={prefix}*" for prefix in (ENTRY_PREFIX, CUBE_PREFIX, ALONE_PREFIX)]
    try:
        result = toolchain.run_tool(["objcopy", "--remove-section=.group", "--wildcard", *kept, str(path)])
    except OSError as error:
        raise MsdumpError(f"cannot run objcopy ({error.strerror}): install binutils") from error
    if result.returncode != 0:
        raise toolchain.failure(result, source)
