"""Turns a variant into an order for a worker. All that depends on the user's machine is decided here."""

import os
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

from msdump import _format as fmt
from msdump._cluster.includes import add_source, with_marked_defines
from msdump._cluster.job import PICKLED, SIM_VARIABLES, Job
from msdump._cluster.models import add_model_file, pickled_model
from msdump._cluster.parcel import Item, Order, Parcel
from msdump._cluster.tree import Snapshot, Tree
from msdump._kernel.elf import is_device_code
from msdump._replay.choice import Choice, choose
from msdump._replay.kernel_choice import Source, stated_auto_sync, tiling_origin
from msdump._replay.options import ReplayOptions, ignore_progress
from msdump._replay.variant import Variant
from msdump._sources.found import AutoSync, is_file
from msdump._store.changed_blobs import ChangedBlobs
from msdump._store.changed_launch import ChangedLaunch
from msdump._store.launch import StoredLaunch

_ELF_MACHINE = slice(18, 20)
_MACHINES = {62: "x86_64", 183: "aarch64"}
_MAX_REMEMBERED = 256


@dataclass(frozen=True)
class Shipment:
    """An order, and the contents that its parcels list."""

    order: Order
    launch: StoredLaunch
    snapshot: Snapshot

    def content_of(self, item: Item) -> bytes:
        if (data := self.snapshot.by_digest.get(item.digest)) is not None:
            return data
        return self.launch.blobs.read_all(fmt.Content(item.size, [item.digest]))

    @property
    def memory(self) -> int:
        """The bytes that it keeps in memory. A capture's own tensors stay on disk until a worker asks for them."""
        blobs = self.launch.blobs
        return len(self.order.job) + (sum(map(len, blobs.held.values())) if isinstance(blobs, ChangedBlobs) else 0)


class Packer:
    """Serves one run, whose variants differ only in their launches, changes and macros."""

    def __init__(self, options: ReplayOptions) -> None:
        self._snapshot = Snapshot()
        self._working_folder = Path.cwd()
        self._pickles: dict[str, bytes] = {}
        self._parcels: dict[str, Parcel] = {}
        self._auto_syncs: dict[str, AutoSync | None] = {}
        self._models: dict[str, str | None] = {}
        for role, model in (("model", options.model), ("reference", options.reference)):
            if callable(model):
                self._pickles[f"/{role}{PICKLED}"] = pickled_model(model)
            self._models[role] = f"/{role}{PICKLED}" if callable(model) else model

    def pack(self, variant: Variant) -> Shipment:
        options = variant.options
        choice = choose(variant.launch, options)
        context = ChangedLaunch(choice.launch)
        launch = context.settled()
        source, rival = (each and self._settled(launch, each) for each in (choice.source, choice.rival))
        job = Job(
            launch.process_number,
            launch.process,
            launch.record,
            launch.signature and replace(launch.signature, source=None),
            choice.is_changed,
            source and with_marked_defines(source),
            choice.match,
            rival and with_marked_defines(rival),
            self._for_a_worker(options),
            variant.save is not None,
            self._working_folder,
            {name: os.environ[name] for name in SIM_VARIABLES if name in os.environ},
        )
        files = self._files([each for each in (source, rival) if each], options)
        order = Order(_tensors_of(context), files, pickle.dumps(job), self._machine(choice, options))
        return Shipment(order, launch, self._snapshot)

    def _for_a_worker(self, options: ReplayOptions) -> ReplayOptions:
        """Removes the options that `choose` has already used."""
        options = replace(options, source=None, against_source=None, include_dirs=(), checkouts=(), changes=None)
        options = replace(options, model=self._models["model"], reference=self._models["reference"])
        binary, trace = (path and os.fspath(path) for path in (options.binary, options.trace))
        return replace(options, binary=binary, trace=trace, ignore=tuple(options.ignore), progress=ignore_progress)

    def _settled(self, launch: StoredLaunch, source: Source) -> Source:
        if len(self._auto_syncs) >= _MAX_REMEMBERED:
            self._auto_syncs.clear()
        if (key := repr((source, launch.kernel, launch.operator, launch.process.soc))) not in self._auto_syncs:
            self._auto_syncs[key] = stated_auto_sync(launch, source)
        return replace(source, auto_sync=self._auto_syncs[key], tiling=tiling_origin(launch, source))

    def _files(self, sources: list[Source], options: ReplayOptions) -> Parcel:
        if len(self._parcels) >= _MAX_REMEMBERED:
            self._parcels.clear()
        if (key := repr(sources)) not in self._parcels:
            tree = Tree(self._snapshot)
            tree.add_folder(self._working_folder)
            for source in sources:
                add_source(tree, source)
            if options.binary is not None:
                for path in filter(is_file, (Path(options.binary), Path(options.binary).with_suffix(".json"))):
                    tree.add_file(path)
            for spec in filter(None, self._models.values()):
                if spec in self._pickles:
                    tree.add_file(Path(spec), self._pickles[spec])
                else:
                    add_model_file(tree, spec)
            self._parcels[key] = tree.parcel()
        return self._parcels[key]

    def _machine(self, choice: Choice, options: ReplayOptions) -> str | None:
        binary = choice.launch.record.dump and choice.launch.record.dump.binary
        if options.binary is not None:
            image = self._snapshot.read(Path(options.binary))
        elif binary and choice.source is None and options.model is None:
            image = choice.launch.blobs.read_all(binary.image)
        else:
            return None
        is_native = image.startswith(b"\x7fELF") and not is_device_code(image)
        return _MACHINES.get(int.from_bytes(image[_ELF_MACHINE], "little")) if is_native else None


def _tensors_of(context: ChangedLaunch) -> Parcel:
    """Each chunk is a loose blob, which any reader of captures takes."""
    items = {
        name: Item(f"{fmt.BLOBS}/{name[:2]}/{name}", min(fmt.CHUNK_BYTES, content.size - start), name, is_shared=True)
        for content in context.contents()
        for name, start in zip(content.blobs, range(0, content.size, fmt.CHUNK_BYTES), strict=False)
    }
    return Parcel(tuple(items.values()), (fmt.BLOBS,))
