"""A session file to start from, written from what a capture saw."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from msdump import _format as fmt
from msdump._arguments.allocations import Allocations
from msdump._arguments.declared import SignatureMismatch, apply_signature
from msdump._arguments.parameters import COPY_LOOP, FROM_THE_KERNEL
from msdump._arguments.signature import ArgSpec, Signature
from msdump._config.load import MAX_FILE_BYTES
from msdump._kernel.demangling import readable_name, source_names
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.capture import StoredCapture
from msdump._store.launch import StoredLaunch
from msdump._units import counted, format_size

# Leaves room for what the user adds.
_MAX_SIGNATURE_BYTES = MAX_FILE_BYTES // 2
_MAX_LAYOUTS = 16
# YAML allows 1024 characters in a key that has no `?` before it.
_MAX_PLAIN_KEY = 1000
_PROGRESS_EVERY = 10_000
# The loader refuses these, however they are spelled.
_UNWRITABLE = re.compile(r"[\0\ud800-\udfff]")

_HEAD = """\
# A session file for `msdump run -c FILE`. Flags override it, and paths are relative to it.
# `msdump config schema` describes every key.

{command}
env: {{}}                 # added to the program's environment; a capture does not record it
sim: {sim:<18} # true runs the program on the simulated runtime
mode: dump              # dump saves tensors; trace only lists launches; flight keeps the last launches
profile: false          # true times each launch

select:
  kernels: []           # globs, such as the names below; an empty list selects every kernel
  count:                # the maximum number of launches to dump in each process

# These facts were true in every launch of each kernel. Rename the arguments, and add what you know, for example:
#   - {{name: x, dtype: float16, shape: [8, 2048], access: in}}
# Without a dtype, a value is up to 8 bytes: list two int32 values as two arguments.
kernels:
"""


def starter_file(
    capture: StoredCapture, launches: Iterable[StoredLaunch], folder: Path, progress: Callable[[str], None]
) -> str:
    """`folder` is where the file will be."""
    kernels: dict[str, _Kernel] = {}
    for number, launch in enumerate(launches):
        if launch.kernel not in kernels:
            kernels[launch.kernel] = _Kernel(launch.kernel, launch.operator)
        kernels[launch.kernel].add(launch.record)
        if number % _PROGRESS_EVERY == 0:
            progress(f"reading launch {launch.id}")
    _use_readable_names(list(kernels.values()))
    is_simulated = any(process.record.simulated for process in capture.processes.values())
    head = _HEAD.format(command=_command_line(capture, folder), sim=str(is_simulated).lower())
    return head + "".join(_signatures(list(kernels.values())))


def _use_readable_names(kernels: list["_Kernel"]) -> None:
    """A kernel keeps its symbol if its readable name would match another kernel too."""
    matched = Counter(name for kernel in kernels for name in {kernel.name, kernel.operator, *source_names(kernel.name)})
    for kernel in kernels:
        if matched[name := readable_name(kernel.name)] == 1:
            kernel.name = name


def _command_line(capture: StoredCapture, folder: Path) -> str:
    commands = [run.command for run in capture.runs() if run.command]
    if not commands:
        return (
            "command:                # the capture does not record it; write a command such as [./app, --steps, '10']"
        )
    program, *words = commands[-1]
    if "/" in program and not program.startswith("/"):
        program = os.path.relpath(program, folder.resolve())
        program = program if program.startswith("../") else f"./{program}"
    return f"command: [{', '.join(map(_quoted, (program, *words)))}]"


def _signatures(kernels: list["_Kernel"]) -> Iterator[str]:
    room, left_out = _MAX_SIGNATURE_BYTES, 0
    # An operator's bare name also matches its variants, and the first match wins.
    operators = {kernel.operator for kernel in kernels}
    for kernel in sorted(kernels, key=lambda kernel: (kernel.name in operators, -kernel.count)):
        text = "".join(f"  {line}\n" for line in kernel.lines())
        if (size := len(text.encode())) > room or _UNWRITABLE.search(kernel.name):
            left_out += 1
        else:
            room -= size
            yield text
    if left_out:
        yield f"  # Left out, since a session file cannot hold them: {counted(left_out, 'kernel')}. See `msdump ls`.\n"


@dataclass
class _Kernel:
    name: str
    operator: str | None
    count: int = 0
    # For each argument, the fields on which all launches agree.
    specs: list[dict[str, Any]] = field(default_factory=list)
    # A launch for each way in which the block was cut.
    samples: dict[tuple[tuple[str, int, int], ...], fmt.LaunchRecord] = field(default_factory=dict)

    def add(self, record: fmt.LaunchRecord) -> None:
        self.count += 1
        if record.block is None:
            return
        seen = [_known(arg) for arg in record.args]
        if not self.samples:
            self.specs = seen
        elif seen != self.specs:
            self.specs = [
                {key: value for key, value in old.items() if new.get(key) == value}
                for old, new in zip(self.specs, seen, strict=False)
            ]
        if len(self.samples) <= _MAX_LAYOUTS:
            self.samples.setdefault(_layout(record.args), record)

    def lines(self) -> Iterator[str]:
        key = _quoted(glob.escape(self.name))
        if len(key) > _MAX_PLAIN_KEY:
            yield f"? {key}"
            key = ""
        yield f"{key}:  # {counted(self.count, 'launch')}" + self._operator_remark()
        if not self.specs:
            yield "  args: []  # none were recorded"
            return
        specs = [{"name": f"arg{index}"} | spec for index, spec in enumerate(self.specs)]
        fits = self._fits(specs)
        if not fits:
            yield "  # These do not fit every launch: compare them with `msdump show` before you use them."
        off = "" if fits else "# "
        yield f"  {off}args:"
        for spec, arg in zip(specs, next(iter(self.samples.values())).args, strict=False):
            yield f"  {off}  - {_flow(spec)}  # {_remark(arg)}"

    def _operator_remark(self) -> str:
        return f" of the operator {_quoted(self.operator)}" if self.operator else ""

    def _fits(self, specs: list[dict[str, Any]]) -> bool:
        """Whether the signature divides each launch's block into the same arguments as before."""
        try:
            signature = Signature(args=tuple(ArgSpec(**spec) for spec in specs))
            return len(self.samples) <= _MAX_LAYOUTS and all(
                _layout(apply_signature(record.block, Allocations(record.allocations).find, record.args, signature))
                == layout
                for layout, record in self.samples.items()
                if record.block
            )
        except (SignatureMismatch, ValueError):
            return False


def _layout(args: list[fmt.ArgRecord]) -> tuple[tuple[str, int, int], ...]:
    return tuple((arg.kind, arg.offset, arg.size) for arg in args)


def _known(arg: fmt.ArgRecord) -> dict[str, Any]:
    """Leaves out guesses, which a signature would turn into facts, and shapes that the next run may change."""
    dtype = arg.dtype if arg.dtype in ITEM_SIZES and arg.type_source != "guess" else None
    is_declared = dtype and arg.shape is not None and (arg.size_source == "signature" or arg.kind == "value")
    fields = {
        "name": None if _UNWRITABLE.search(arg.name or "") else arg.name,
        # An untyped word may be a null pointer, and `value` would overrule the address that it holds next time.
        "kind": None if arg.kind == "value" and not dtype else arg.kind,
        "dtype": dtype,
        "shape": tuple(map(str, arg.shape or ())) if is_declared else None,
        "access": arg.access,
        "role": None if arg.role_source == "guess" else arg.role,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _remark(arg: fmt.ArgRecord) -> str:
    size = format_size(arg.data_size) + " (a guess)" * (arg.size_source == "allocation")
    shape = "" if arg.shape is None else f", shape {arg.shape}"
    origin = f", type from its {arg.type_source}" * (arg.type_source in FROM_THE_KERNEL and not arg.layout)
    if arg.layout:
        shape = f", the struct {_quoted(arg.layout.name)}" + " (a guess)" * (arg.type_source == COPY_LOOP)
    return f"first seen: {arg.kind}, {size}{shape}{origin}" + ", probably tiling" * (arg.role_source == "guess")


def _flow(spec: dict[str, Any]) -> str:
    texts = spec | {"name": _quoted(spec["name"])}
    if "shape" in spec:
        texts["shape"] = f"[{', '.join(spec['shape'])}]"
    return "{" + ", ".join(f"{key}: {text}" for key, text in texts.items()) + "}"


def _quoted(text: str) -> str:
    """Quotes the text on one line, and escapes the characters that would control a terminal."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=text.isprintable(), width=1 << 30).rstrip("\n")
