"""One argument of a captured launch, and the memory behind it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import xxhash

from msdump import _format as fmt
from msdump._arguments.block import WORD, inline_bytes, label
from msdump._arguments.parameters import BINDING, COPY_LOOP, DECLARATION, is_workspace_name
from msdump._arguments.regions import is_tensor, may_be_output
from msdump._kernel.dtypes import ITEM_SIZES

if TYPE_CHECKING:
    from msdump._store.arrays import Array, Pieces
    from msdump._store.launch import StoredLaunch

Moment = Literal["before", "after"]


class StoredArgument:
    def __init__(
        self, launch: StoredLaunch, index: int, record: fmt.ArgRecord, holder: StoredArgument | None = None
    ) -> None:
        assert launch.record.block is not None
        self.index = index
        self.name = record.name
        self.kind = record.kind
        self.dtype = record.dtype
        self.shape = None if record.shape is None else tuple(record.shape)
        self.nbytes = record.data_size
        self.size_source = record.size_source
        self.type_source = record.type_source
        self.access = record.access
        self.role = record.role
        self.format = record.format
        self.cut = record.cut
        if record.kind == "pointer":
            self.raw = (record.data_at % (1 << 64)).to_bytes(WORD, "little")
        else:
            self.raw = inline_bytes(record, launch.record.block)
        self.launch = launch
        self.record = record
        self.holder = holder
        self.label: str = f"{holder.label}[{index}]" if holder and not record.name else label(record, index)
        # The argument's index, then the member's at each level.
        self.path: tuple[int, ...] = (*holder.path, index) if holder else (index,)
        self.members: list[StoredArgument] = []
        for number, member in enumerate(record.members):
            self.members.append(StoredArgument(launch, number, member, self))

    def before(self) -> Array | None:
        return self.array(self.pieces("before"))

    def after(self) -> Array | None:
        return self.array(self.pieces("after"))

    def array(self, pieces: Pieces | None) -> Array | None:
        from msdump._store.arrays import whole_array

        return None if pieces is None else whole_array(pieces, self.dtype, self.array_shape)

    @property
    def fields(self) -> dict[str, Any]:
        """The fields of a struct before the launch. They are empty for any other argument."""
        return self.launch.struct_fields.get(self.path, {}) if self.record.layout else {}

    @property
    def struct_source(self) -> str:
        """How its struct is known."""
        return {COPY_LOOP: "guess", BINDING: BINDING}.get(self.type_source or "", DECLARATION)

    def struct_bytes(self) -> bytes:
        size, data = self.record.layout.size if self.record.layout else 0, bytearray()
        for piece in self.pieces("before") or ():
            data += piece[: max(size - len(data), 0)]
            if len(data) >= size:
                break
        return bytes(data)

    def with_members(self) -> Iterator[StoredArgument]:
        yield self
        for member in self.members:
            yield from member.with_members()

    @property
    def array_shape(self) -> tuple[int, ...] | None:
        """A shape can be known without a type, or without a size to go with it."""
        if self.shape is None or self.dtype is None:
            return None
        size = math.prod(self.shape) * ITEM_SIZES.get(self.dtype, 0)
        return self.shape if size == self.nbytes or self.kind != "pointer" or self.size_source == "signature" else None

    @property
    def lacks_type(self) -> bool:
        """Whether the argument needs a type and has none. A workspace, tiling or another struct needs no type."""
        return not (self.dtype or self.role or self.record.layout or is_workspace_name(self.name))

    @property
    def may_be_output(self) -> bool:
        return may_be_output(self.record)

    @cached_property
    def was_changed(self) -> bool:
        """Whether the launch changed the tensor. It is also false if the output was not saved."""

        def digest(moment: Moment) -> bytes:
            state = xxhash.xxh3_128()
            for piece in self.pieces(moment) or ():
                state.update(piece)
            return state.digest()

        return self.pieces("after") is not None and digest("before") != digest("after")

    @cached_property
    def region(self) -> fmt.Region | None:
        return self.launch.region_at(self.record.data_at) if is_tensor(self.record) else None

    def content_key(self, moment: Moment) -> tuple[object, ...] | None:
        """Saved tensors with equal keys have the same type and the same bytes. Nothing is read to make the key."""
        if self.region is None or (content := getattr(self.region, moment)) is None:
            return None
        return self.dtype, self.record.data_at - self.region.address, self.nbytes, *content.blobs

    def pieces(self, moment: Moment) -> Iterator[bytes | memoryview] | None:
        if self.kind != "pointer":
            return iter([self.raw]) if moment == "before" else None
        region = self.region
        if region is None or (content := region.before if moment == "before" else region.after) is None:
            return None
        return self.launch.blobs.read(content, self.record.data_at - region.address, self.nbytes)
