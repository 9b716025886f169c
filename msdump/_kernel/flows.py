"""Where a kernel's source passes the addresses in its pointer parameters. The build writes this into the object.

It holds only names. The debugging information later gives their types, for each instance of a template.
"""

from typing import Literal, NamedTuple

# bound: the GlobalTensor `target` gets it.          stored: the variable `target` gets it.
# passed: to `function` of the object `target`.      cast: it is used as a pointer to the type `target`.
# loaded: GET_TILING_DATA fills `target` from it.    copied: a loop seems to fill `target` from it.
# moved: the variable itself is advanced.            lost: it goes where the build could not follow.
Kind = Literal["bound", "stored", "passed", "cast", "loaded", "copied", "moved", "lost"]

# The key of the entry itself.
ENTRY = ""


class Use(NamedTuple):
    kind: Kind
    # Names with dots between them, as in `this.input`.
    target: str = ""
    # An offset was added to the address.
    is_moved: bool = False
    function: str = ""
    position: int = 0


# By function, then by variable.
Flows = dict[str, dict[str, list[Use]]]


def function_key(name: str, line: int | str) -> str:
    return f"{name}:{line}"
