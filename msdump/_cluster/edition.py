"""Which msdump a machine has. A worker gets pickled objects, so it needs the very same code as the client."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msdump
from msdump._paths import sim_home


@functools.cache
def _code_digest() -> str:
    """The libraries are left out, since they differ between architectures."""
    package, headers = Path(msdump.__file__).parent, sim_home() / "include"
    digest = hashlib.sha256()
    for path in (*sorted(package.rglob("*.py")), *sorted(headers.rglob("*.h"))):
        if path.suffix == ".h" or "_native" not in path.relative_to(package).parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:8]


def edition() -> str:
    return f"msdump {msdump.__version__} (code {_code_digest()})"


def misfit(worker: str, has: str, wanted: str) -> str:
    return (
        f"the worker {worker} has {has}, but this machine has {wanted}: install the same version on the worker, and "
        "restart it"
    )


def remote_call() -> Callable[..., Any]:
    """The function that Dask runs. It gives the worker's edition, and the result if that edition is the wanted one.

    It is a local function, so Dask sends its code. The scheduler then needs no msdump, and a worker without it can
    say so.
    """

    def msdump_replay(wanted: str, function: str, *arguments: Any) -> tuple[str, Any]:
        try:
            from msdump._cluster.edition import edition

            if (own := edition()) != wanted:
                return own, None
            from msdump._cluster import worker
        except Exception as error:
            return f"no msdump that can serve a cluster ({error})", None
        return own, getattr(worker, function)(*arguments)

    return msdump_replay
