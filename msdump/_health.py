"""What `msdump doctor` checks. Each check tries the thing itself, rather than reading a setting."""

import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import msdump
from msdump._config.settings import Settings
from msdump._cxx import compiler
from msdump._errors import MsdumpError
from msdump._paths import sim_home
from msdump._record.session import record
from msdump._replay.engines import find_engine

_OPEN_RUNTIME = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
_USE_DEVICE = """
import ctypes, sys
runtime = ctypes.CDLL(sys.argv[1])
if code := runtime.aclInit(None) or runtime.aclrtSetDevice(0):
    sys.exit(f"opening device 0 returned {code}")
runtime.aclrtGetSocName.restype = ctypes.c_char_p
print((runtime.aclrtGetSocName() or b"unknown chip").decode())
"""
_SECONDS_TO_OPEN_DEVICE = 120


@dataclass(frozen=True)
class Check:
    name: str
    # "missing" is something that only part of msdump needs.
    status: Literal["ok", "missing", "failed"]
    detail: str


def checks() -> Iterator[Check]:
    python = f"Python {platform.python_version()} on {platform.machine()}"
    yield Check("msdump", "ok", f"{msdump.__version__}, {python}, Frida {version('frida')}")
    yield _attempt("hooks", _inject_hooks, "failed")
    yield _attempt("sim engine", lambda: _open_device("sim"), "failed")
    yield _attempt("compiler", _find_compiler, "missing")
    yield _attempt("acl engine", lambda: _open_device("acl"), "missing")


def _attempt(name: str, check: Callable[[], str], otherwise: Literal["missing", "failed"]) -> Check:
    try:
        return Check(name, "ok", check())
    except (MsdumpError, OSError, subprocess.TimeoutExpired) as error:
        return Check(name, otherwise, str(error))


def _inject_hooks() -> str:
    command = [sys.executable, "-c", _OPEN_RUNTIME, find_engine("sim").library]
    with tempfile.TemporaryDirectory() as folder:
        tally = record(command, Path(folder), Settings(sim=True)).tally
    if tally.warnings or not tally.runtime_seen:
        raise MsdumpError("; ".join(tally.warnings) or "the hooks did not see the runtime being loaded")
    return "injected into a test process"


def _open_device(engine_name: str) -> str:
    engine = find_engine(engine_name)
    child = subprocess.run(
        [sys.executable, "-c", _USE_DEVICE, engine.library],
        env=engine.environment,
        capture_output=True,
        errors="replace",
        timeout=_SECONDS_TO_OPEN_DEVICE,
        check=False,
    )
    if child.returncode:
        cause = (child.stderr.splitlines() or [f"status {child.returncode}"])[-1].removeprefix("OSError: ")
        raise MsdumpError(cause + ("; on a machine with an NPU, source CANN's set_env.sh" * (engine_name == "acl")))
    simulated = "simulated " if Path(engine.library).is_relative_to(sim_home()) else ""
    return f"{simulated}{child.stdout.strip()} through {engine.library}"


def _find_compiler() -> str:
    try:
        name = compiler()[0]
    except MsdumpError as error:
        raise MsdumpError(f"{error}. `msdump sim cc`, `replay --source` and tiling headers need it") from error
    return shutil.which(name) or name
