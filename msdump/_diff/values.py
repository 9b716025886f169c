"""Compares what the host gave two launches: binary, configuration, tiling and scalars."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from msdump._arguments.block import WORD
from msdump._arguments.parameters import PADDING
from msdump._arguments.regions import is_tensor
from msdump._diff.result import Cause, Clue, Doubt
from msdump._kernel.dtypes import ITEM_SIZES
from msdump._store.argument import StoredArgument
from msdump._store.arrays import whole_array
from msdump._store.launch import StoredLaunch
from msdump._tiling.layout import Field, Layout, flatten

_MAX_NAMED_FIELDS = 8
# A kernel's parameters start at multiples of this, so a word's padding is its upper half.
_HALF_WORD = 4
# Hosts start a payload at a multiple of a word, or of this.
_PAYLOAD_ALIGNMENT = 32


def both(a: object, b: object) -> str:
    return f"{a} in A, {b} in B"


def configuration_clue(a: StoredLaunch, b: StoredLaunch) -> Clue | None:
    hashes = a.record.binary_hash, b.record.binary_hash
    if hashes[0] and hashes[1] and hashes[0] != hashes[1]:
        return Clue("binary", f"the binary's hash starts with {both(hashes[0][:12], hashes[1][:12])}")
    if a.tiling_key != b.tiling_key and None not in (a.tiling_key, b.tiling_key):
        return Clue("tiling", f"the tiling key is {both(a.tiling_key, b.tiling_key)}", fields=["tiling_key"])
    if a.kernel != b.kernel:
        # Overloads have the same readable name.
        entries = (a.kernel, b.kernel) if a.kernel_name == b.kernel_name else (a.kernel_name, b.kernel_name)
        return Clue("binary", f"the entry is {both(*entries)}")
    ours, theirs = _configuration(a), _configuration(b)
    if names := [name for name in ours | theirs if ours.get(name, 0) != theirs.get(name, 0)]:
        parts = (f"{name} is {both(ours.get(name, 'not set'), theirs.get(name, 'not set'))}" for name in names)
        return Clue("launch", "; ".join(parts), fields=names)
    if a.arg_block is not None and b.arg_block is not None and len(a.args) != len(b.args):
        return Clue("launch", f"the number of arguments is {both(len(a.args), len(b.args))}")
    return None


def _configuration(launch: StoredLaunch) -> dict[str, Any]:
    facts: dict[str, Any] = {"block_dim": launch.block_dim, **launch.attributes}
    if simt := launch.record.simt:
        facts |= {"simt_grid": simt.grid, "simt_block": simt.block, "simt_dynamic_ub": simt.dynamic_ub}
    return facts


def value_clues(a: StoredLaunch, b: StoredLaunch) -> Iterator[Clue]:
    """Compares every argument that is not a tensor. Tiling is compared even if it is in device memory."""
    tiling_start = 0
    for x, y in zip(a.args, b.args, strict=False):
        if "workspace" in (x.role, y.role):
            continue
        has_header = x.role == "tiling" and (a.tiling_layout() or b.tiling_layout())
        if not has_header and (x.kind != "pointer" or x.role) and _are_the_same_struct(x, y):
            yield from _struct_clues(x, y)
        elif x.role == "tiling" and x.pieces("before") and y.pieces("before"):
            ours, theirs = _own_bytes(x, y)
            if ours != theirs:
                layout = a.tiling_layout() or b.tiling_layout()
                yield from _field_clues(layout, tiling_start, x, y, ours, theirs) if layout else ()
                covered = max(0, layout.size - tiling_start) if layout else 0
                if ours[covered:] != theirs[covered:]:
                    yield _bytes_clue("tiling", x, y, ours, theirs, covered)
            tiling_start += len(ours)
        elif x.kind != "pointer" and y.kind != "pointer":
            ours, theirs = _own_bytes(x, y)
            if ours != theirs:
                is_data = x.kind == "list" or x.access is not None
                yield _bytes_clue("input" if is_data else "scalar", x, y, ours, theirs)
        elif is_tensor(x.record) != is_tensor(y.record) or (not is_tensor(x.record) and x.raw != y.raw):
            cause: Cause = "scalar" if any(x.raw) and any(y.raw) else "input"
            yield Clue(cause, f"{x.label} is {both(_kind_of(x), _kind_of(y))}")


def _are_the_same_struct(x: StoredArgument, y: StoredArgument) -> bool:
    return bool(x.fields and y.fields) and x.record.layout == y.record.layout and x.struct_source != "guess"


def _struct_clues(x: StoredArgument, y: StoredArgument) -> Iterator[Clue]:
    """What differs in no field may be padding."""
    ours, theirs = _own_bytes(x, y)
    if ours != theirs and (layout := x.record.layout):
        is_tiling = x in x.launch.tiling_parts
        clue = next(_field_clues(layout, 0, x, y, ours, theirs), None)
        if clue is None:
            clue = _bytes_clue("tiling", x, y, ours, theirs)
            is_padding = not any(
                each.offset <= (clue.offset or 0) < each.offset + each.count * WORD
                for each in flatten(layout)
                if each.is_pointer
            )
            clue.doubt = Doubt.PADDING if is_padding else clue.doubt
        elif not is_tiling:
            clue.message = f"in {x.label}, {clue.message}"
        clue.cause = "tiling" if is_tiling else "scalar"
        yield clue


def _kind_of(arg: StoredArgument) -> str:
    return "a tensor" if is_tensor(arg.record) else "a value" if any(arg.raw) else "null"


def shared_addresses(x: StoredArgument, y: StoredArgument) -> list[int]:
    """Returns the offsets at which both arguments hold a device address."""
    ours, theirs = ({member.record.offset for member in arg.members if member.record.data_at} for arg in (x, y))
    return sorted(ours & theirs)


def _own_bytes(x: StoredArgument, y: StoredArgument) -> tuple[bytes, bytes]:
    """Returns both arguments' bytes, without the ring index, device addresses, and bytes past a declared shape."""
    results = []
    for arg, other in ((x, y), (y, x)):
        data = bytearray().join(arg.pieces("before") or ())
        for offset in shared_addresses(x, y) if arg.members else ():
            data[offset : offset + WORD] = bytes(len(data[offset : offset + WORD]))
        end = other.record.tiling_size if arg.record.tiling_size is None else arg.record.tiling_size
        if end is None and arg.array_shape is not None and arg.dtype:
            end = int(np.prod(arg.array_shape)) * ITEM_SIZES.get(arg.dtype, 1)
        elif end is None and arg.size_source == "allocation":
            end = other.nbytes
        results.append(bytes(data[:end]))
    return results[0], results[1]


def _field_clues(
    layout: Layout, start: int, x: StoredArgument, y: StoredArgument, ours: bytes, theirs: bytes
) -> Iterator[Clue]:
    names, parts = [], []
    for field in flatten(layout):
        if field.is_pointer or field.offset < start:
            continue
        values = [_field_values(field, data[field.offset - start :]) for data in (ours, theirs)]
        if values[0].tobytes() != values[1].tobytes():
            index = _first_unequal(values[0].tobytes(), values[1].tobytes()) // values[0].itemsize
            shown = (each[index].item() if index < each.size else "absent" for each in values)
            names.append(field.path)
            parts.append(f"{field.path}{f'[{index}]' * (field.count > 1)} is {both(*shown)}")
    if names:
        more = [f"and {len(parts) - _MAX_NAMED_FIELDS} more"] * (len(parts) > _MAX_NAMED_FIELDS)
        yield Clue("tiling", "; ".join(parts[:_MAX_NAMED_FIELDS] + more), (x, y), fields=names)


def _field_values(field: Field, data: bytes) -> np.ndarray[Any, Any]:
    if bits := field.bits:
        value = int.from_bytes(data[: WORD + 1], "little") >> bits.start & (1 << bits.width) - 1
        if field.dtype.startswith("int"):
            return np.array([value - (value >> bits.width - 1 << bits.width)], np.int64)
        return np.array([value], np.uint64)
    return whole_array([data[: field.count * ITEM_SIZES[field.dtype]]], field.dtype, None)


def _first_unequal(ours: bytes, theirs: bytes) -> int:
    size = min(len(ours), len(theirs))
    unequal = np.frombuffer(ours, np.uint8, size) != np.frombuffer(theirs, np.uint8, size)
    return int(unequal.argmax()) if unequal.any() else size


def _bytes_clue(cause: Cause, x: StoredArgument, y: StoredArgument, ours: bytes, theirs: bytes, start: int = 0) -> Clue:
    offset = start + _first_unequal(ours[start:], theirs[start:])
    clue = Clue(cause, "", (x, y), offset, [x.name] if x.name and cause == "tiling" else [])
    if len(ours) != len(theirs):
        clue.message = f"the size of {x.label} in bytes is {both(len(ours), len(theirs))}"
        return clue
    is_number = x.kind == "value" and len(ours) <= WORD
    item = ITEM_SIZES.get(x.dtype or "", len(ours) if is_number else _HALF_WORD)
    at = offset - offset % item
    elements = (data[at : at + item].ljust(item, b"\0") for data in (ours, theirs))
    if x.dtype:
        place = f"{x.label}{f'[{at // item}]' * (len(ours) > item)}"
        clue.message = f"{place} is {both(*(whole_array([each], x.dtype, None)[0] for each in elements))}"
    else:
        place = x.label if is_number else f"the word at byte {at} of {x.label}"
        clue.message = f"{place} is {both(*(hex(int.from_bytes(each, 'little')) for each in elements))}"
    if start or _may_be_padding(x, offset, ours, theirs):
        clue.doubt = Doubt.PADDING
    return clue


def _may_be_padding(arg: StoredArgument, offset: int, ours: bytes, theirs: bytes) -> bool:
    block = arg.launch.record.block
    assert block is not None
    if arg.kind == "pointer":
        return arg.size_source == "allocation" and offset > 0
    if arg.kind != "value":
        # Only a handle knows a payload's length.
        if block.delimited or not offset or arg.array_shape is not None:
            return False
        fills_a_block = len(ours) % _PAYLOAD_ALIGNMENT == 0 and ours[-1] != theirs[-1]
        return len(ours) - offset < (_PAYLOAD_ALIGNMENT if fills_a_block else WORD)
    if arg.dtype:
        return arg.size_source == PADDING
    if block.delimited and any((p.offset, p.size) == (arg.record.offset, arg.nbytes) for p in block.params):
        return arg.nbytes > WORD and offset % WORD >= _HALF_WORD
    follows_signature = arg.name is None and any(each.type_source == "signature" for each in arg.launch.args)
    return follows_signature or offset % WORD >= _HALF_WORD
