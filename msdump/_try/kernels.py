"""Builds the kernel for a call, as replay builds a source. Each set of types and each tiling key is built once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from msdump._arguments.signature import Signature, TilingSpec
from msdump._build.compiler import check_source, named_entry, vouch_for
from msdump._build.entries import Entry, entries_for, require_entries
from msdump._build.neighbours import preprocess_among
from msdump._build.tiling_keys import template_keys
from msdump._build.unit import Unit
from msdump._errors import CannotReplay, MsdumpError
from msdump._kernel.elf import read_kernel_file
from msdump._replay.engines import Engine
from msdump._replay.kernel_choice import Source, kernel_from_source
from msdump._replay.plan import Kernel
from msdump._replay.source_search import checkouts_at
from msdump._replay.source_setup import prepare_given
from msdump._sources.tiling_structs import registered_among
from msdump._store.blobs import Blobs
from msdump._tiling.layout import Layout
from msdump._try.block import Block, Interface
from msdump._try.call import Call, NoLaunch
from msdump._try.launch import bare_launch
from msdump._try.options import TryOptions
from msdump._try.structs import Structs


@dataclass(frozen=True)
class BuiltKernel:
    kernel: Kernel
    image: bytes
    interface: Interface
    # The struct that the operator's code names for this tiling key.
    tiling_layout: Layout | None


class Kernels:
    def __init__(
        self, options: TryOptions, trees: tuple[Path, ...], operator: str | None, engine: Engine, folder: Path
    ) -> None:
        include_dirs = tuple(Path(each).absolute() for each in options.include_dirs)
        self._source = Source(Path(options.source), include_dirs, tuple(options.defines))
        self._progress = options.progress
        self._host_sources = options.host_files()
        self._trees = trees
        self._operator = operator
        self._engine = engine
        self._folder = folder
        self._built: dict[object, BuiltKernel | Exception] = {}

    def entry_for(self, instance: str | None, names: Iterable[str]) -> Entry:
        """If there are several entries, it chooses by the operator's name, or by the names of the parameters."""
        if instance:
            return named_entry(self._unit, instance)[0]
        entries = require_entries(self._unit)
        fitting = [each for each in entries if {parameter.name for parameter in each.parameters}.issuperset(names)]
        chosen = (entries_for(self._operator, entries) if self._operator else None) or fitting or entries
        if len(chosen) > 1:
            raise MsdumpError(
                f"{self._source.path} has several entries that could take the case. Choose one with --entry, or with "
                f"`entry` in the case: {', '.join(each.name for each in chosen)}"
            )
        return chosen[0]

    def built_for(self, call: Call, entry: Entry) -> BuiltKernel:
        variant = (call.entry, call.key, *((each.name, each.dtype, each.format) for each in call.arguments))
        if variant not in self._built:
            try:
                self._built[variant] = self._build(call, entry)
            except MsdumpError as error:
                self._built[variant] = self._blamed(error, call, entry)
        if isinstance(built := self._built[variant], Exception):
            raise built.with_traceback(None)
        if len(built.interface.parameters) != len(call.arguments):
            names = ", ".join(each.name for each in call.arguments)
            raise MsdumpError(f"the launch has the arguments ({names}), and they do not fit {entry}")
        return built

    def _blamed(self, error: MsdumpError, call: Call, entry: Entry) -> Exception:
        """With its entry chosen, a source that compiles can only lack the key, or a template's arguments."""
        if (
            not isinstance(error, CannotReplay)
            or call.key is None
            or (entry.template and not template_keys(self._unit))
        ):
            return error
        return NoLaunch("tiling", "bad-tiling", f"the tiling key is {call.key}, and the kernel has no code for it")

    def _build(self, call: Call, entry: Entry) -> BuiltKernel:
        self._progress(f"compiling {self._source.path}")
        (folder := self._folder / f"kernel{len(self._built)}").mkdir(exist_ok=True)
        draft = bare_launch(call, entry.name, self._operator, Block(call, None), Blobs(folder))
        draft.signature = self._signature_from_host_sources(call.key)
        dtypes = {each.name: each.dtype for each in call.arguments if each.dtype}
        prepared = prepare_given(draft, replace(self._source, entry=call.entry), self._trees)
        source = replace(prepared.source, dtypes=dtypes)
        kernel = kernel_from_source(prepared.launch, self._engine, folder, source, checks_fit=False)
        image = Path(kernel.path).read_bytes()
        # A capture of a failure holds this object, and its replay must not ask for --trust.
        vouch_for(image)
        parameters = read_kernel_file(image).entries[kernel.name].parameters
        interface = Interface(parameters, [each.type for each in entry.parameters], Structs(image))
        return BuiltKernel(kernel, image, interface, prepared.launch.tiling_layout())

    def _signature_from_host_sources(self, key: int | None) -> Signature | None:
        """A build looks for the tiling struct only in `op_host`, and --host-source may name another folder."""
        folders = dict.fromkeys(path.parent for path in self._host_sources)
        files = [*self._host_sources, *(header for folder in folders for header in sorted(folder.glob("*.h")))]
        if not (struct := self._operator and registered_among(files, self._operator, key)):
            return None
        try:
            return Signature(tiling=TilingSpec(struct.header, struct.name, self._source.include_dirs))
        except ValueError:
            # The build may still find the struct. Otherwise it says what it lacks.
            return None

    @cached_property
    def _unit(self) -> Unit:
        source, trees = self._source, checkouts_at(self._trees)
        check_source(source.path)
        folders = (*source.include_dirs, *trees.include_dirs)
        neighbours = trees.neighbours(source.path.absolute())
        return preprocess_among(neighbours, source.path, source.defines, folders, tolerant=True)
