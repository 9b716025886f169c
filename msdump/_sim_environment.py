"""Pointing a program at the simulated runtime."""

import os
from collections.abc import Mapping

from msdump._paths import sim_home


def simulated_chip() -> str:
    return os.environ.get("MSDUMP_SIM_SOC") or "Ascend910B1"


def with_simulated_runtime(environment: Mapping[str, str]) -> dict[str, str]:
    result = dict(environment)
    for name, folder in (("LD_LIBRARY_PATH", "lib64"), ("PYTHONPATH", "python/site-packages")):
        result[name] = os.pathsep.join(filter(None, (str(sim_home() / folder), environment.get(name))))
    return result
