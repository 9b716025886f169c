"""Reads a source through the preprocessor, after our headers."""

import contextlib
import hashlib
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from msdump._build import toolchain
from msdump._build.device_functions import MARKING_DIRECTIVES
from msdump._build.type_numbers import with_type_numbers_resolved
from msdump._build.unit import ENTRY_MARK, STANDARD_INPUT, Unit, escaped
from msdump._errors import MsdumpError
from msdump._paths import sim_home
from msdump._tiling.compiler import CANN_HOST_HEADER, STAND_INS
from msdump._user_folders import cache_folder, make_private

_LIBRARY_HEADER = re.compile(
    r"(adv_api|basic_api|c_api|dav_c220|highlevel_api|impl|lib|micro_api|reg_compute|simt_api|std|utils/(base|debug|std))"
    r"(/\w+)+\.h"
    # The folders of adv_api are on the vendor's search path too.
    r"|(activation|filter|index|math|normalization|pad|quantization|reduce|select|sort|transpose)/\w+\.h"
    r"|asc_devkit_version\.h|kernel_(basic_intf|common|event|log|macros|pop_stack_buffer|simt_intf|tensor|type|utils|(operator|struct|tpipe)\w*)\.h"
    # A tiling header that the kernel shares with its host code brings these in.
    rf"|{CANN_HOST_HEADER.pattern}"
)
# Only host code can need these, and the device's passes drop it.
_FRAMEWORK_HEADER = re.compile(
    r"(torch|torch_npu|ATen|c10|pybind11|third_party/(acl|op-plugin))(/[\w-]+)+\.h|Python\.h"
)
_NOT_FOUND = re.compile("error: (.*): No such file or directory|error: '(.*)' file not found")
# What the vendor's build defines on each side, besides what ascendc/qualifiers.h has.
_HOST_MACROS = ("-D__CCE__", "-D__NPU_HOST__", "-DMSDUMP_HOST_PASS")
_DEVICE_MACROS = ("-D__CCE__", "-DASCENDC_TPL_KERNEL")


class MissingHeader(MsdumpError):
    # As the #include spells it.
    name = ""


def preprocess(
    source: Path,
    defines: Sequence[str],
    include_dirs: Sequence[Path],
    *,
    host: bool = False,
    tolerant: bool = False,
    renaming: Callable[[str], str] = str,
) -> Unit:
    """`renaming` changes the paths in the text and in an error."""
    headers, compiler = sim_home() / "include", toolchain.current()
    _check_defines(defines)
    # Our headers are spared a macro such as -DN=8, unless it is one that configures them or the C library.
    early = [define for define in defines if define.startswith(("_", "TILING_KEY_VAR", "NDEBUG"))]
    late = [define.partition("=") for define in defines if define not in early]
    directives = "".join(f"#define {name} {value if equals else 1}\n" for name, equals, value in late)
    directives += MARKING_DIRECTIVES * host
    options = [
        *((*compiler.host_flags, *_HOST_MACROS) if host else (*compiler.device_flags, *_DEVICE_MACROS)),
        # Only an error inside a macro would gain from this record, and our headers expand many macros.
        *(() if compiler.is_clang else ("-ftrack-macro-expansion=0",)),
        *_search_options(early, include_dirs),
        # After the user's folders: a project may have headers of its own by these names.
        f"-I{headers / 'ascendc_stand_ins'}",
        f"-I{STAND_INS}",
        f"-D__global__={ENTRY_MARK}",
        # The device compiler knows __global__ and half with no #include. Coming first also keeps the
        # kernel's macros out of these headers.
        *("-include", str(headers / "kernel_operator.h")),
        *("-include", str(headers / "ascendc" / "entry.h")),
        *("-include", str(headers / "version" / "asc_devkit_version.h")),
        *("-include", str(headers / "kernel_tiling" / "kernel_tiling.h")),
        *(("-include", str(headers / "msdump_sim" / "host_launch.h")) if host else ()),
        *("-include", STANDARD_INPUT),
        *("-x", "c++", str(source.absolute())),
    ]
    result = _with_empty_headers(source, options, directives, host)
    error = MsdumpError(renaming(str(toolchain.failure(result, source)))) if result.returncode else None
    if error and (match := _NOT_FOUND.search(result.stderr)):
        missing = MissingHeader(str(error))
        missing.name = match[1] or match[2]
        raise missing
    if error and not (tolerant and result.stdout):
        raise error
    text = with_type_numbers_resolved(renaming(result.stdout), (escaped(sim_home()), escaped(STAND_INS)))
    return Unit(source, text, compiler, error)


def plain_options(defines: Sequence[str], include_dirs: Sequence[Path]) -> list[str]:
    """Returns the options for host code without Ascend C, which must not see the names that Ascend C adds."""
    _check_defines(defines)
    return [*toolchain.current().host_flags, *_search_options(defines, include_dirs)]


def _with_empty_headers(
    source: Path, options: Sequence[str], directives: str, host: bool
) -> subprocess.CompletedProcess[str]:
    """kernel_operator.h has all that is simulated, so a missing part of CANN's library is taken as empty.

    The empty files stay in the cache, where the next reading finds them at its first try. Each source has its own,
    since `__has_include` would otherwise tell what was built before.
    """
    with contextlib.suppress(OSError):
        folder = cache_folder() / "empty-headers"
        make_private(folder)
        return _read(options, directives, host, folder / hashlib.sha256(bytes(source.absolute())).hexdigest()[:16])
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        return _read(options, directives, host, Path(scratch))


def _read(options: Sequence[str], directives: str, host: bool, empty: Path) -> subprocess.CompletedProcess[str]:
    compiler = toolchain.current()
    folders = {empty / "library": _LIBRARY_HEADER} | ({} if host else {empty / "frameworks": _FRAMEWORK_HEADER})
    options = [*options, *(f"-idirafter{folder}" for folder in folders)]
    result = compiler.attempt([*options, "-E"], directives)
    if _NOT_FOUND.search(result.stderr):
        wanted = compiler.attempt([*options, "-M", "-MG"], directives).stdout.split()
        for path in (folder / name for folder, kind in folders.items() for name in filter(kind.fullmatch, wanted)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        result = compiler.attempt([*options, "-E"], directives)
    # The text is the key of the cache, so it cannot hold a random path.
    result.stdout = result.stdout.replace(escaped(empty), escaped(STAND_INS))
    return result


def _check_defines(defines: Sequence[str]) -> None:
    for define in defines:
        if not re.match(r"(?!\d)\w+($|[=(])", define):
            raise MsdumpError(f"{define!r} does not define a macro: write -DNAME or -DNAME=VALUE")


def _search_options(defines: Sequence[str], include_dirs: Sequence[Path]) -> list[str]:
    return [
        # First, in case the user's folders include those of an installed CANN.
        f"-I{sim_home() / 'include'}",
        *(f"-I{folder.absolute()}" for folder in include_dirs),
        *(f"-D{define}" for define in defines),
    ]
