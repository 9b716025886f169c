"""The functions of an object, and the runs of the compiler that build them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from msdump._build.core_types import CUBE_MACRO, VECTOR, Cores, declared_cores
from msdump._build.entries import Entry, counterpart
from msdump._build.unit import Unit
from msdump._errors import MsdumpError


@dataclass(frozen=True)
class Export:
    """One function of the object."""

    name: str
    entry: Entry
    # Of a template, with their brackets.
    arguments: str = ""
    key: int | None = None
    # The parameter that the vendor's wrapper moves past the system's part of the workspace.
    workspace: int | None = None
    # The types of its parameters, in parentheses. They choose among overloads.
    signature: str = ""
    # For a source that leaves them open: those of the binary that this function stands for.
    cores: Cores | None = None
    # Without this, the object stands for device code with no debugging information.
    tells_names: bool = True

    @property
    def address(self) -> str:
        address = f"&{self.entry.qualified_name}{self.arguments}"
        if self.signature:
            return f"static_cast<void (*){self.signature}>({address})"
        types = ", ".join(parameter.type for parameter in self.entry.parameters)
        # A plain entry may share its name with a template, which only the types then rule out.
        return f"static_cast<void (*)({types})>({address})" if self._is_plain_overload else address

    @property
    def _is_plain_overload(self) -> bool:
        return self.entry.is_overloaded and self.entry.template is None


@dataclass(frozen=True)
class Part:
    """What one reading of a source gives."""

    # As the vector core sees it.
    unit: Unit
    exports: Sequence[Export]
    # Reads the source again, with more macros.
    read_with: Callable[[Sequence[str]], Unit]


@dataclass(frozen=True)
class Side:
    """What one run of the compiler builds."""

    unit: Unit
    is_cube: bool
    # None stands for cores that only the compiled code can tell. Such an export has two sides to itself.
    exports: Sequence[tuple[Export, Cores | None]]

    @property
    def is_open(self) -> bool:
        return self.exports[0][1] is None


def sides_of(part: Part) -> Iterator[Side]:
    """An open export's cube side comes just before its vector side."""
    exports = [(each, declared_cores(part.unit, each.entry, each.key, each.cores)) for each in part.exports]
    if on_vector := [(export, cores) for export, cores in exports if cores and cores.vector]:
        yield Side(part.unit, False, on_vector)
    if all(cores and not cores.cube for _, cores in exports):
        return
    cube_unit = part.read_with([CUBE_MACRO])
    on_cube = []
    for export, cores in exports:
        if (entry := counterpart(export.entry, cube_unit)) and cores is None:
            yield Side(cube_unit, True, [(replace(export, entry=entry), None)])
            yield Side(part.unit, False, [(export, None)])
        elif cores is None:
            yield Side(part.unit, False, [(export, VECTOR)])
        elif cores.cube:
            if entry is None:
                raise MsdumpError(f"{part.unit.source} has no entry {export.entry.name} for the cube core")
            on_cube.append((replace(export, entry=entry), cores))
    if on_cube:
        yield Side(cube_unit, True, on_cube)


def workspace_parameter(entry: Entry, defines: Sequence[str], *, is_operator: bool) -> int | None:
    """The operator framework passes the workspace just before the tiling, or last if there is no tiling."""
    macros = {define.partition("=")[0] for define in defines}
    last_two = range(len(entry.parameters))[-2:]
    if "HAVE_WORKSPACE" in macros and last_two:
        return last_two[0 if "HAVE_TILING" in macros else -1]
    names = {index: (entry.parameters[index].name or "").replace("_", "").lower() for index in last_two}
    return next((index for index, name in names.items() if is_operator and ("workspace" in name or name == "ws")), None)
