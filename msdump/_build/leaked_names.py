"""Names that the vendor's headers or compiler leave visible by accident, and that operators rely on.

They are common words, and each release of CANN leaks others. So a source gets one only if it does not declare it.
"""

from msdump._build.unit import Edit, Unit

_NUMBERS = {"TWO": 2, "THREE": 3, "FOUR": 4, "FIVE": 5, "EIGHT": 8, "SIXTEEN": 16}
# An Atlas A2 cannot compute with these, and its library takes them for bytes.
_SMALL_FLOATS = ("fp8_e4m3fn_t", "fp8_e5m2_t", "fp8_e8m0_t", "fp4x2_e2m1_t", "fp4x2_e1m2_t", "hifloat8_t")
_DEFINITIONS = {
    **{name: f"constexpr uint32_t {name} = {value};" for name, value in _NUMBERS.items()},
    **{name: f"using {name} = uint8_t; namespace AscendC {{ using ::{name}; }}" for name in _SMALL_FLOATS},
    # The values of Mmad's unit flag.
    **{f"UFMode{value}": f"constexpr uint8_t UFMode{value} = {value};" for value in (0, 2, 3)},
    "PI": "namespace AscendC { constexpr float PI = 3.14159265358979323846F; }",
}


def supply_leaked_names(unit: Unit) -> tuple[str, list[Edit]]:
    """The definitions to put before the source, and the edits to it."""
    wanted = sorted(_DEFINITIONS.keys() & unit.words)
    definitions = "".join(f"{_DEFINITIONS[name]}\n" for name in wanted if not _is_declared(unit, name))
    return definitions, [Edit(at, at + 1, "bfloat16_t") for at in unit.find("__bf16")]


def _is_declared(unit: Unit, name: str) -> bool:
    is_assigned = any(unit.at(at + 1) == "=" != unit.at(at + 2) for at in unit.find(name))
    return is_assigned or unit.defines_type(name)
