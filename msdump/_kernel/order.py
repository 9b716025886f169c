"""Slots from a variant's parameters: the order in which aclnn passes them, and their names and types."""

from collections.abc import Sequence
from dataclasses import replace

from msdump._kernel.dtypes import ITEM_SIZES
from msdump._kernel.metadata import Sidecar
from msdump._kernel.slots import Slot, SlotRole
from msdump._kernel.variants import Parameter, Variant, numpy_name


def parameters_of(variant: Variant, role: SlotRole) -> list[tuple[Parameter | None, bool]]:
    """Each input or output, and whether it is a list."""
    parameters: list[tuple[Parameter | None, bool]] = []
    for item in variant.interface.inputs if role == "input" else variant.interface.outputs:
        if isinstance(item, tuple):
            parameters.append((item[0] if item else None, True))
        else:
            parameters.append((item, item is not None and item.kind == "dynamic"))
    return parameters


def ordered_slots(variant: Variant, sidecar: Sidecar | None, *, sync_slot: bool) -> tuple[Slot, ...]:
    static = variant.interface.mode == "static"
    drops_absent = static or variant.drops_absent
    slots = [Slot("ffts")] * sync_slot + [Slot("mc2")] * variant.communication_contexts
    for role in ("input", "output"):
        slots += [slot for slot in _tensors(variant, role) if slot.name is not None or not drops_absent]
    slots += [Slot("shapes")] * variant.computes_shapes
    if static:
        sizes = sidecar.workspace.size if sidecar and sidecar.workspace else ()
        return (*slots, *(Slot("workspace", size=size if size >= 0 else None) for size in sizes))
    capacity = sidecar.op_para_size if sidecar else None
    slots += [Slot("workspace")] * (sidecar.workspace_count if sidecar else 1)
    return (*slots, Slot("tiling", size=capacity if capacity and capacity > 0 else None))


def with_names(slots: Sequence[Slot], variant: Variant) -> tuple[Slot, ...]:
    """Adds what the variant knows to slots from DFX records. Where the two disagree, it adds nothing."""
    if any(slot.form != "direct" for slot in slots):
        variant = replace(variant, unfolds_lists=False)
    inputs, outputs = _tensors(variant, "input"), _tensors(variant, "output")
    named = list(slots)
    for role, described in (("input", inputs), ("output", outputs), ("tensor", inputs + outputs)):
        positions = [position for position, slot in enumerate(slots) if slot.role == role]
        if len(described) != len(positions):
            # A static-shape build has no slot for an absent parameter.
            described = [slot for slot in described if slot.name is not None]
        if len(described) == len(positions):
            for position, known in zip(positions, described, strict=True):
                slot = slots[position]
                bits = (slot.element_bits or known.element_bits) if slot.form == "list" else None
                named[position] = replace(known, form=slot.form, size=slot.size, shape=slot.shape, element_bits=bits)
    return tuple(named)


def _tensors(variant: Variant, role: SlotRole) -> list[Slot]:
    if not variant.unfolds_lists:
        return [_tensor(role, parameter, is_list) for parameter, is_list in parameters_of(variant, role)]
    slots = []
    for item in variant.interface.inputs if role == "input" else variant.interface.outputs:
        if isinstance(item, tuple):
            members = [_tensor(role, parameter, is_list=False) for parameter in item]
            slots += [replace(slot, name=slot.name and f"{slot.name}{number}") for number, slot in enumerate(members)]
        else:
            slots.append(_tensor(role, item, is_list=False))
    return slots


def _tensor(role: SlotRole, parameter: Parameter | None, is_list: bool) -> Slot:
    if parameter is None:
        return Slot(role, "list" if is_list else "direct", optional=True)
    dtype = parameter.dtype and numpy_name(parameter.dtype)
    slot = Slot(role, name=parameter.name, dtype=dtype, format=parameter.format, optional=parameter.kind == "optional")
    slot = replace(slot, other_dtypes=_other_dtypes(parameter, dtype))
    bits = 4 if dtype == "int4" else slot.certain_bits
    return replace(slot, form="list", element_bits=bits) if is_list else slot


def _other_dtypes(parameter: Parameter, dtype: str | None) -> tuple[str, ...]:
    served = list(map(numpy_name, parameter.other_dtypes or ()))
    if parameter.dtype_match_mode == "DtypeByte":
        served += [other for other, size in ITEM_SIZES.items() if size == ITEM_SIZES.get(dtype or "")]
    return tuple(other for other in dict.fromkeys(served) if other != dtype)
