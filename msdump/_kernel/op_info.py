"""Op-info, as .json or .ini, and the variants that CANN's build makes from it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

import msgspec

from msdump._errors import MsdumpError
from msdump._kernel.names import snake_case
from msdump._kernel.variants import Interface, Parameter, Variant, derived_name

# Parameters times combinations, for one operator.
MAX_TABLE_CELLS = 100_000

# The build gives each attribute a dummy value of its type.
_DUMMIES: dict[str, Any] = {
    "bool": False,
    "int": 0,
    "float": 0.0,
    "str": "",
    "list_list_int": [[]],
    **{f"list_{element}": [] for element in ("bool", "int", "float")},
}
_ANY_RANK = (-2,)

# A dtype and a format for each parameter.
_Combination = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Operator:
    name: str
    # By the keys of the .ini form, such as `input0.dtype`.
    settings: dict[str, str]

    @property
    def file_name(self) -> str:
        """The name of the operator's implementation file, without `.py`. Its binaries are in a folder of that name."""
        return self.settings.get("opFile.value") or snake_case(self.name)

    def variants(self) -> list[Variant]:
        inputs, outputs = self._parameters("input"), self._parameters("output")
        parameters = inputs + outputs
        if not parameters:
            return []
        combinations = self._combinations(parameters)
        builds: dict[int, list[int]] = {column: [] for column in range(len(combinations))}
        if any(".for_bin_" in key for key in self.settings):
            builds = _builds(combinations, self._combinations(parameters, prefer="for_bin_"))
        kinds = [self.settings.get(f"{parameter}.paramType", "required") for parameter in parameters]
        # Combinations that differ only in optional parameters share the first one's binary.
        distinct: dict[_Combination, int] = {}
        for column in builds:
            pairs = zip(combinations[column], kinds, strict=True)
            distinct.setdefault(tuple(pair for pair, kind in pairs if kind in ("required", "dynamic")), column)

        variants = []
        for column in distinct.values():
            described = [
                Parameter(
                    name=self.settings[f"{parameter}.name"],
                    index=row if row < len(inputs) else row - len(inputs),
                    dtype=combinations[column][row][0],
                    other_dtypes=tuple(combinations[served][row][0] for served in builds[column]) or None,
                    format=combinations[column][row][1],
                    other_formats=tuple(combinations[served][row][1] for served in builds[column]) or None,
                    kind=kinds[row],
                    shape=_ANY_RANK,
                )
                for row, parameter in enumerate(parameters)
            ]
            interface = self._interface(described, len(inputs), "FormatAgnostic")
            variants.append(
                Variant(
                    derived_name(self.name, interface),
                    interface,
                    operator=self.name,
                    older_name=derived_name(self.name, self._interface(described, len(inputs), None)),
                    communication_contexts=len(self._list("mc2.ctx")),
                    computes_shapes=any(self._list(f"{o}.outputShapeDependOnCompute") == ["true"] for o in outputs),
                )
            )
        return variants

    def _list(self, key: str) -> list[str]:
        return self.settings[key].split(",") if self.settings.get(key) else []

    def _parameters(self, side: str) -> list[str]:
        return list(takewhile(lambda key: f"{key}.name" in self.settings, (f"{side}{index}" for index in count())))

    def _combinations(self, parameters: list[str], prefer: str = "") -> list[_Combination]:
        """The lists are read by column: position k of all of them is one supported combination."""
        width = max(len(self._list(f"{parameters[0]}.dtype")), 1)
        if width * len(parameters) > MAX_TABLE_CELLS:
            raise MsdumpError(f"{self.name} has more than {MAX_TABLE_CELLS} dtypes over all its parameters")

        def row(parameter: str, field: str) -> list[str]:
            key = f"{parameter}.{prefer}{field}"
            key = key if key in self.settings else f"{parameter}.{field}"
            if len(values := self._list(key)) < width:
                raise MsdumpError(f"{self.name}: {key} lists {len(values)} of {width} values: give one per combination")
            return values[:width]

        rows = [zip(row(parameter, "dtype"), row(parameter, "format"), strict=True) for parameter in parameters]
        return list(zip(*rows, strict=True))

    def _interface(self, parameters: list[Parameter], input_count: int, match_mode: str | None) -> Interface:
        marked = [msgspec.structs.replace(parameter, format_match_mode=match_mode) for parameter in parameters]
        wrapped = tuple((parameter,) if parameter.kind == "dynamic" else parameter for parameter in marked)
        return Interface(inputs=wrapped[:input_count], outputs=wrapped[input_count:], attrs=tuple(self._attributes()))

    def _attributes(self) -> Iterator[dict[str, Any]]:
        for name in self._list("attr.list"):
            dtype = re.sub(r"(?<=.)(?=[A-Z])", "_", self.settings.get(f"attr_{name}.type", "")).lower()
            yield {"name": name, "dtype": dtype, "value": _DUMMIES.get(dtype)}


def _builds(combinations: list[_Combination], redirected: list[_Combination]) -> dict[int, list[int]]:
    """The columns that get a binary, each with the columns that the ForBinQuery lists send to it."""
    column_of = {combination: column for column, combination in enumerate(combinations)}
    askers = defaultdict(list)
    for column, target in enumerate(redirected):
        askers[target].append(column)

    alone: set[int] = set()
    shared: dict[int, list[int]] = {}
    for target, columns in askers.items():
        if target not in column_of or columns == [column_of[target]]:
            alone.update(columns)
        else:
            shared[column_of[target]] = columns
    for column in alone & shared.keys():
        shared[column].append(column)
    # CANN's build counts a column that is both of these twice, and drops none when the count shows no saving.
    saves_nothing = len(alone) + len(shared) == len(combinations)
    kept = range(len(combinations)) if saves_nothing else sorted(alone | shared.keys())
    return {column: shared.get(column, []) for column in kept}


def operators_in_json(document: dict[str, Any]) -> dict[str, Operator]:
    operators = {}
    for name, groups in document.items():
        if isinstance(groups, dict):
            settings = {
                f"{group}.{key}": value
                for group, values in groups.items()
                if isinstance(values, dict)
                for key, value in values.items()
                if isinstance(value, str)
            }
            operators[name] = Operator(name, settings)
    return _with_parameters(operators)


def operators_in_ini(text: str) -> dict[str, Operator]:
    # Not configparser, which would join an indented line to the one before it.
    operators = {}
    settings: dict[str, str] = {}
    for line in map(str.strip, text.splitlines()):
        if line.startswith("[") and line.endswith("]"):
            settings = {}
            operators[line[1:-1]] = Operator(line[1:-1], settings)
        elif "=" in line:
            key, _, value = line.partition("=")
            settings[key.strip()] = value.strip()
    return _with_parameters(operators)


def _with_parameters(operators: dict[str, Operator]) -> dict[str, Operator]:
    return {name: op for name, op in operators.items() if {"input0.name", "output0.name"} & op.settings.keys()}
