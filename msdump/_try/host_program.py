"""Links an operator's tiling code into a program. The sources of the functions that it calls are looked for."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from msdump._build import toolchain
from msdump._errors import MsdumpError
from msdump._sources.found import text_of
from msdump._try.file_cache import Built, cached_by_files
from msdump._try.host_objects import HostCompiler, error_lines
from msdump._try.project import Project

_DRIVER = Path(__file__).with_name("tiling_driver.cpp")
_LINK_FLAGS = ("-no-pie", "-Wl,--gc-sections,--no-demangle", "-ldl", "-pthread")
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([\w.$]+)")
# Files that seem to define one symbol. Each takes a run of the compiler.
_MAX_CANDIDATES = 3
_MAX_SOURCES = 200
# The virtual functions that a missing class may have.
_TABLE_ENTRIES = 256


def host_program(
    project: Project, sources: Sequence[Path], compiler: HostCompiler, progress: Callable[[str], None]
) -> bytes:
    key = ["host program", str(_DRIVER), *compiler.ingredients, *map(str, sources)]
    return cached_by_files(key, lambda: linked(project, sources, compiler, progress)).data


def linked(project: Project, sources: Sequence[Path], compiler: HostCompiler, progress: Callable[[str], None]) -> Built:
    with tempfile.TemporaryDirectory(prefix="msdump-cc-") as scratch:
        return _Linker(project, compiler, Path(scratch), progress).build(sources)


class _Linker:
    def __init__(self, project: Project, compiler: HostCompiler, folder: Path, progress: Callable[[str], None]) -> None:
        self._project = project
        self._compiler = compiler
        self._folder = folder
        self._progress = progress
        self._program = folder / "program"
        self._objects: dict[Path, Path] = {}
        self._files = {__file__: None}
        self._defined: set[str] = set()

    def build(self, sources: Sequence[Path]) -> Built:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            driver = pool.submit(self._compiler.own_object, _DRIVER)
            for source, built in zip(sources, pool.map(self._compiled, sources), strict=True):
                self._add(source, built)
            self._add(_DRIVER, driver.result())
        sought: set[str] = set()
        while undefined := self._link([]):
            if sought.issuperset(undefined) or len(self._objects) > _MAX_SOURCES:
                self._link_without(undefined)
                break
            for symbol, name in _with_plain_names(each for each in undefined if each not in sought):
                self._add_source_of(symbol, name)
            sought.update(undefined)
        return Built(self._program.read_bytes(), list(self._files))

    def _compiled(self, source: Path) -> Built:
        self._progress(f"compiling {source}")
        return self._compiler.object_of(source)

    def _add(self, source: Path, built: Built, needed: str | None = None) -> None:
        path = self._folder / f"{len(self._objects)}.o"
        path.write_bytes(built.data)
        symbols = _tool("nm", "--defined-only", "--extern-only", "--portability", str(path))
        defined = {line.partition(" ")[0] for line in symbols}
        self._files |= dict.fromkeys(built.files)
        if needed is None or needed in defined:
            self._objects[source] = path
            self._defined |= defined

    def _add_source_of(self, symbol: str, name: str) -> None:
        for _, source in zip(range(_MAX_CANDIDATES), self._candidates(name), strict=False):
            if symbol in self._defined:
                return
            # The function may be one that no case calls.
            with suppress(MsdumpError):
                self._add(source, self._compiled(source), symbol)

    def _candidates(self, name: str) -> Iterator[Path]:
        """Files whose text seems to define the function, the variable, or a member of the class."""
        is_class = name.startswith(("vtable for ", "typeinfo for "))
        qualified = re.sub(r"<.*>|\[abi:\w+\]", "", name.partition("(")[0]).rpartition(" ")[2]
        *scopes, last = qualified.split("::")
        ending = r"::~?\w+\s*\(" if is_class else r"\s*\([^;{}]*[{]" if "(" in name else r"\b[^;()]*[={]"
        definition = re.compile(rf"^[^\n(=.]*?(?<![\w>]){re.escape(last)}{ending}", re.MULTILINE)
        for source in self._project.other_sources:
            text = "" if source in self._objects else text_of(source)
            if all(word in text for word in (last, *scopes[-1:])) and definition.search(text):
                yield source

    def _link(self, more: Sequence[str]) -> list[str]:
        """Returns the undefined symbols."""
        objects = map(str, self._objects.values())
        result = toolchain.current().attempt([*objects, *more, *_LINK_FLAGS, "-o", str(self._program)])
        undefined = list(dict.fromkeys(_UNDEFINED.findall(result.stderr)))
        if result.returncode and (more or not undefined):
            raise MsdumpError(
                "cannot link the operator's host code. Name the files that tiling needs with --host-source\n"
                + error_lines(result.stderr)
            )
        return undefined if result.returncode else []

    def _link_without(self, undefined: Sequence[str]) -> None:
        """Tiling code refers to much that only other chips use. The program says so if a case does reach it."""
        lines = [
            'extern "C" long msdump_missing(const char*);',
            'extern "C" { extern const char* msdump_missing_data; }',
        ]
        flags = []
        for number, (symbol, name) in enumerate(_with_plain_names(undefined)):
            text = '"' + re.sub(r'["\\]', "", name) + '"'
            if "(" in name or symbol == name:
                body = f"{{ return msdump_missing({text}); }}"
                lines.append(f'long f{number}() __asm__("{symbol}"); long f{number}() {body}')
            elif symbol.startswith("_ZTV"):
                lines.append(f"static void f{number}() {{ msdump_missing({text}); }}")
                entries = ", ".join([f"f{number}"] * _TABLE_ENTRIES)
                lines.append(f'void (*table{number}[])() __asm__("{symbol}") = {{{entries}}};')
            else:
                # Any value would be a wrong one, so reading it must fault.
                flags.append(f"-Wl,--defsym={symbol}=0")
                lines.append(f"static const char* data{number} = msdump_missing_data = {text};")
        (stubs := self._folder / "missing.cpp").write_text("\n".join(lines) + "\n")
        self._link([str(stubs), *flags])


def _with_plain_names(symbols: Iterable[str]) -> list[tuple[str, str]]:
    symbols = list(symbols)
    return list(zip(symbols, _tool("c++filt", standard_input="\n".join(symbols)), strict=True))


def _tool(*command: str, standard_input: str = "") -> list[str]:
    try:
        return toolchain.run_tool(command, standard_input).stdout.splitlines()
    except OSError as error:
        raise MsdumpError(f"cannot run {command[0]}: {error.strerror}. Install binutils") from error
