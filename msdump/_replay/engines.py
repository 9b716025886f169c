"""Which runtime a replay speaks to."""

import os
from dataclasses import dataclass
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._paths import sim_home
from msdump._sim_environment import with_simulated_runtime

ENGINES = ("sim", "acl")
_LIBRARY = "libascendcl.so"
_HOME_VARIABLES = ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME")


@dataclass(frozen=True)
class Engine:
    name: str
    library: str
    environment: dict[str, str]


def check_engine(name: str) -> None:
    if name not in ENGINES:
        raise MsdumpError(f"there is no engine {name!r}: choose {' or '.join(ENGINES)}")


def find_engine(name: str) -> Engine:
    check_engine(name)
    if name == "sim":
        return Engine(name, str(sim_home() / "lib64" / _LIBRARY), with_simulated_runtime(os.environ))
    # The library path comes first, as it does for the user's own programs.
    folders = [Path(folder) for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    folders += [Path(os.environ[variable], "lib64") for variable in _HOME_VARIABLES if os.environ.get(variable)]
    found = next((folder.absolute() / _LIBRARY for folder in folders if (folder / _LIBRARY).exists()), _LIBRARY)
    return Engine(name, str(found), dict(os.environ))
