"""A launch with some of its values changed, or with other expected outputs. The capture itself stays as it is."""

import copy
import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from msdump._config.values import suggest
from msdump._errors import CannotReplay
from msdump._format import BLOBS, CHUNK_BYTES, Content, Region
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._replay.compare import same_bytes
from msdump._replay.plan import region_file
from msdump._replay.values import Value, number_bytes, tensor_bytes, whole_number, with_bits
from msdump._store.blobs import Blobs
from msdump._store.launch import Argument, Launch
from msdump._tiling.layout import flatten

MAX_BLOCKS = 65535
_BLOCK_DIM = "launch.block_dim"
_ELEMENT = re.compile(r"(.*)\[([0-9]{1,9})\]")


class ChangedLaunch:
    """Keeps its own blobs in `folder`."""

    def __init__(self, launch: Launch, folder: Path) -> None:
        assert launch._record.block is not None
        assert launch._record.dump is not None
        self._original = launch
        self._record = copy.deepcopy(launch._record)
        # Shapes stay as captured, even if the scalar that gave one changes.
        self._record.args = copy.deepcopy([arg._record for arg in launch.args])
        self._block = bytearray(launch._record.block.data)
        (folder / BLOBS).mkdir(parents=True)
        self._blobs = Blobs(folder)
        dump = self._record.dump
        assert dump is not None
        self._regions = {region.address: region for region in dump.regions}
        contents = [content for region in dump.regions for content in (region.before, region.after)]
        contents += [self._record.tiling_layout, *([dump.binary.image, dump.binary.sidecar] if dump.binary else [])]
        for content in filter(None, contents):
            self._store(launch._blobs.read(content))

    def launch(self) -> Launch:
        original, record = self._original, self._record
        assert record.block is not None
        signature = original._signature and dataclasses.replace(original._signature, args=())
        record = replace(record, block=replace(record.block, data=bytes(self._block)))
        return original._with(record, self._blobs, signature)

    def apply(self, changes: Mapping[str | int, Value]) -> None:
        for name, value in changes.items():
            try:
                self._set(str(name), value)
            except ValueError as error:
                raise CannotReplay(f"cannot set {name} in launch {self._original.id}: {error}") from error

    def expect(self, folder: Path) -> None:
        """Takes the memory that a run left in `folder` as the right answer."""
        for region in self._regions.values():
            with region_file(folder, region.address).open("rb") as file:
                region.after = self._store(iter(partial(file.read, CHUNK_BYTES), b""))
        self._record.reason = self._record.error = None

    def _set(self, name: str, value: Value) -> None:
        if name == _BLOCK_DIM:
            if self._record.simt:
                raise ValueError("a SIMT launch has a grid, not a block count")
            self._record.block_dim = whole_number(value, 1, MAX_BLOCKS)
        elif name.startswith("tiling.") and (field := name.removeprefix("tiling.")) not in self._arguments():
            self._set_tiling_field(field, value)
        else:
            self._set_argument(name.removeprefix("tiling."), value)

    def _arguments(self) -> dict[str, Argument]:
        every = [each for arg in self._original.args for each in arg._with_members()]
        return {".".join(map(str, arg._path)): arg for arg in every} | {arg.name: arg for arg in every if arg.name}

    def _set_argument(self, name: str, value: Value) -> None:
        arguments = self._arguments()
        element = None if name in arguments else _ELEMENT.fullmatch(name)
        if (arg := arguments.get(element[1] if element else name)) is None:
            names = [*arguments, _BLOCK_DIM] if "." in name or not arguments else list(arguments)
            raise ValueError(f"there is no such argument; {suggest(name, names)}")
        if arg.kind == "list" or (arg.kind == "pointer" and arg._region is None):
            raise ValueError("it is a null pointer or a list; a list's tensors are named as `msdump show` numbers them")
        if element:
            size = ITEM_SIZES[arg.dtype or "uint8"]
            self._write(arg, int(element[2]) * size, number_bytes(value, arg.dtype, size))
        else:
            self._write(arg, 0, tensor_bytes(value, arg))

    def _set_tiling_field(self, name: str, value: Value) -> None:
        layout, tiling = self._original._tiling_layout(), self._original.tiling
        if layout is None or tiling is None:
            raise ValueError("its tiling has no such named field: give the struct's header under `tiling` with -c")
        fields = {field.path: field for field in flatten(layout)}
        element = None if name in fields else _ELEMENT.fullmatch(name)
        if (field := fields.get(element[1] if element else name)) is None:
            raise ValueError(f"{layout.name} has no such field; {suggest(name, list(fields)[:200] or ['none'])}")
        if field.count > 1 and not (element and int(element[2]) < field.count):
            raise ValueError(f"name one of its {field.count} elements, as in tiling.{field.path}[0]")
        offset = field.offset + (int(element[2]) * ITEM_SIZES[field.dtype] if element else 0)
        for arg in (arg for arg in self._original.args if arg.role == "tiling"):
            if offset < arg.nbytes:
                if field.bits and arg.kind != "pointer":
                    start = arg._record.data_at + offset
                    data = with_bits(bytes(self._block[start : start + 9]), field.bits, field.dtype, value)
                elif field.bits:
                    raise ValueError("a bit-field cannot be set while the tiling is in device memory")
                else:
                    data = number_bytes(value, field.dtype, ITEM_SIZES[field.dtype])
                return self._write(arg, offset, data)
            offset -= arg.nbytes
        raise ValueError("the field lies beyond the captured tiling")

    def _write(self, arg: Argument, offset: int, data: bytes) -> None:
        if offset + len(data) > arg.nbytes:
            raise ValueError(f"that ends at byte {offset + len(data)}, and it has {arg.nbytes}")
        if any(offset - 8 < member._record.offset < offset + len(data) for member in arg.members):
            raise ValueError("those bytes hold a device pointer; if they do not, say `pointers: []` in a signature")
        start = arg._record.data_at + offset
        if arg._region is None:
            self._block[start : start + len(data)] = data
            return
        region = self._regions[arg._region.address]
        before, after = arg._pieces("before"), arg._pieces("after")
        # A tensor that the kernel left alone is expected to stay as it is set. An output may just have held its answer.
        if arg.access != "out" and region.after and before and after and same_bytes(before, after):
            region.after = self._patched(region, region.after, start, data)
        region.before = self._patched(region, region.before, start, data)

    def _patched(self, region: Region, content: Content, address: int, data: bytes) -> Content:
        def chunks() -> Iterator[bytes]:
            for number, piece in enumerate(self._blobs.read(content)):
                at = address - region.address - number * CHUNK_BYTES
                part = data[max(-at, 0) : max(len(piece) - at, 0)]
                at = max(at, 0)
                yield b"".join((piece[:at], part, piece[at + len(part) :]))

        return self._store(chunks())

    def _store(self, chunks: Iterable[bytes | memoryview]) -> Content:
        stored = [(self._blobs.put(chunk)[0], len(chunk)) for chunk in chunks]
        return Content(sum(size for _, size in stored), [name for name, _ in stored])
