"""Chooses among entries that share a name."""

from collections.abc import Sequence

from msdump._build.core_types import declared_cores
from msdump._build.entries import Entry
from msdump._build.mangling import Instance
from msdump._build.unit import Unit
from msdump._errors import MsdumpError


def choose_overload(unit: Unit, namesakes: Sequence[Entry], instance: Instance) -> Entry:
    """The compiler picks the function by the instance's signature. This finds a declaration that can represent it."""
    if len(namesakes) == 1:
        return namesakes[0]
    fitting = [entry for entry in namesakes if _fits(entry, instance)]
    if len(fitting) == 1 or (instance.signature and len({_traits(unit, entry) for entry in fitting}) == 1):
        return fitting[0]
    name = namesakes[0].name
    if instance.signature and fitting:
        raise MsdumpError(f"the overloads of {name} in {unit.source} differ in more than types: give each its own name")
    raise MsdumpError(
        f"{unit.source} has several entries called {name} ({'; '.join(map(str, namesakes))}): "
        f"choose one by its parameters, as in --entry '{name}(uint8_t*, int)'"
    )


def _fits(entry: Entry, instance: Instance) -> bool:
    is_counted = instance.signature and not any(parameter.is_pack for parameter in entry.parameters)
    is_template = bool(instance.arguments)
    return bool(entry.template) == is_template and not (
        is_counted and len(entry.parameters) != instance.parameter_count
    )


def _traits(unit: Unit, entry: Entry) -> object:
    """What the build takes from a declaration."""
    workspaces = tuple(parameter.is_system_workspace for parameter in entry.parameters)
    return entry.namespaces, declared_cores(unit, entry, None), workspaces
