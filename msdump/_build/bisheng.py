"""Accepts the command line of CANN's compiler, bisheng, so that a project's own build files work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msdump._build.compiler import Options
from msdump._build.program import compile_object, compile_program, write_dependencies
from msdump._errors import MsdumpError

_ARCHITECTURE = ("--npu-arch", "--cce-aicore-arch")
_SIMULATED = ("dav-2201", "dav-c220")
_OTHER_CHIPS = {"dav-3510": "Ascend 950", "dav-c310": "Ascend 950", "dav-2002": "Ascend 310P"}
# The value may be joined to the option, or be the next word.
_JOINED = ("-isystem", "-MF", "-MT", "-D", "-I", "-L", "-U", "-l", "-o", "-x")
_SEPARATE = (*_ARCHITECTURE, "-include", "-mllvm", "-Xlinker", "-Xclang", "-Xaicore-arch", "--cce-aicore-input")
_FOR_LINKER = ("-shared", "-s", "-rdynamic", "-pthread", "-static-libstdc++", "-static-libgcc")
# These ask for another kind of output. Any other option only tunes the vendor's compiler, and is dropped.
_REFUSED = ("-E", "-S", "-M", "-MM", "-include", "--aicore-only", "--cce-aicore-only", "--enable-simt")


@dataclass
class _Command:
    inputs: list[Path] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)
    include_dirs: list[Path] = field(default_factory=list)
    host_flags: list[str] = field(default_factory=list)
    link_options: list[str] = field(default_factory=list)
    auto_sync: bool = True
    # The last value of each other option.
    rest: dict[str, str] = field(default_factory=dict)


def run(words: Sequence[str]) -> None:
    command = _parse(words)
    if not command.inputs:
        raise MsdumpError("no input file: write a command such as `bisheng add.asc -o add --npu-arch=dav-2201`")
    options = Options(command.defines, command.include_dirs, auto_sync=command.auto_sync, host_flags=command.host_flags)
    if "-c" not in command.rest:
        output = Path(command.rest.get("-o", "a.out"))
        files = compile_program(command.inputs, output, options, command.link_options)
    elif len(command.inputs) == 1:
        output = Path(command.rest.get("-o", f"{command.inputs[0].stem}.o"))
        files = compile_object(command.inputs[0], output, options)
    else:
        raise MsdumpError("-c compiles one source at a time")
    if {"-MD", "-MMD"} & set(command.rest):
        path = Path(command.rest.get("-MF", output.with_suffix(".d")))
        write_dependencies(path, Path(command.rest.get("-MT", output)), files)


def _parse(words: Sequence[str]) -> _Command:
    command = _Command()
    for option, value in _options(words):
        if not option:
            command.inputs.append(Path(value))
        elif option == "-D":
            command.defines.append(value)
        elif option == "-U":
            command.defines = [define for define in command.defines if define.partition("=")[0] != value]
        elif option in ("-I", "-isystem"):
            command.include_dirs.append(Path(value))
        elif option == "--cce-auto-sync":
            command.auto_sync = value not in ("off", "false")
        elif option.startswith("-O"):
            command.host_flags.append(option)
        elif option in ("-l", "-L", "-Xlinker"):
            command.link_options += [option, value]
        elif option in _FOR_LINKER or option.startswith("-Wl,"):
            command.link_options.append(option)
        else:
            command.rest[option] = value
    for option in filter(command.rest.__contains__, _ARCHITECTURE):
        _check_architecture(command.rest[option])
    for option in filter(command.rest.__contains__, _REFUSED):
        raise MsdumpError(f"the simulator's compiler does not have the option {option}: leave it out")
    return command


def _options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields each option with its value. A file is the value of an empty option."""
    remaining = iter(words)
    for word in remaining:
        if word in (*_JOINED, *_SEPARATE):
            if (value := next(remaining, None)) is None:
                raise MsdumpError(f"{word} needs a value after it")
            yield word, value
        elif option := next(filter(word.startswith, _JOINED), None):
            yield option, word.removeprefix(option)
        elif word.startswith("--"):
            # CMake passes "--npu-arch=dav-3510 --enable-simt" as one word.
            yield from (part.partition("=")[::2] for part in word.split())
        else:
            yield (word, "") if word.startswith("-") else ("", word)


def _check_architecture(name: str) -> None:
    if not name.startswith(_SIMULATED):
        chip = f", the {_OTHER_CHIPS[name[:8]]}," if name[:8] in _OTHER_CHIPS else ""
        raise MsdumpError(f"{name}{chip} is not simulated: build for the Atlas A2, with --npu-arch=dav-2201")
