"""The layout of a TBE kernel's tiling, from the `compileInfo` of its sidecar."""

import msgspec

from msdump._errors import MsdumpError
from msdump._tiling.layout import Layout, Member, check

_SIZES = {"float16": 2, "bfloat16": 2, "float32": 4} | {
    f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)
}


class _Attribute(msgspec.Struct):
    name: str
    type: str
    length: int = 1


class _CompileInfo(msgspec.Struct):
    # By tiling key.
    variables: dict[str, list[str]] = msgspec.field(name="_vars")
    attributes: list[_Attribute] = msgspec.field(default=[], name="_var_attrs")
    is_wide: bool = msgspec.field(default=False, name="_int64_mode")


def tbe_layout(compile_info: object, key: int | None, capacity: int | None) -> Layout | None:
    """No sidecar states the fields' widths. The assumed widths are used only if the largest key's sum to `capacity`."""
    try:
        info = msgspec.convert(compile_info, _CompileInfo)
        attributes = {attribute.name: attribute for attribute in info.attributes}
        plain = _Attribute("", "int64" if info.is_wide else "int32")
        sizes = {each.name: _SIZES[each.type] * each.length for each in (plain, *info.attributes)}
        largest = max(
            (sum(sizes.get(name, sizes[""]) for name in names) for names in info.variables.values()), default=0
        )
        members, size = [], 0
        for name in info.variables[str(key)]:
            field = attributes.get(name, plain)
            members.append(Member(name, size, field.type, () if field.length == 1 else (field.length,)))
            size += sizes[field.name]
        layout = Layout("TbeTiling", size, tuple(members))
        check(layout)
    except (msgspec.ValidationError, KeyError, MsdumpError):
        return None
    return layout if members and largest == capacity else None
