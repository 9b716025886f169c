"""What `msdump doctor` checks. Each check tries the thing itself, rather than reading a setting."""

import json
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
from msdump import _reasons as reasons
from msdump._config.settings import Settings
from msdump._cxx import compiler
from msdump._errors import MsdumpError
from msdump._journal.protocol import Pinning, Service
from msdump._journal.services import SERVICE_SYMBOLS
from msdump._paths import hooks_folder, sim_home
from msdump._replay.engines import find_engine
from msdump._session.run import record

_OPEN_RUNTIME = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
_USE_DEVICE = """
import ctypes, sys
runtime = ctypes.CDLL(sys.argv[1])
if code := runtime.aclInit(None) or runtime.aclrtSetDevice(0):
    sys.exit(f"opening device 0 returned {code}")
runtime.aclrtGetSocName.restype = ctypes.c_char_p
print((runtime.aclrtGetSocName() or b"unknown chip").decode())
"""
# Follows _USE_DEVICE. The recorder itself decides, as it does in flight mode.
_PIN_MEMORY = """
import json, mmap
recorder, memory = ctypes.CDLL(sys.argv[2]), mmap.mmap(-1, mmap.PAGESIZE)
for service, symbol in json.loads(sys.argv[3]):
    if hasattr(runtime, symbol):
        recorder.msdump_provide(service, getattr(runtime, symbol))
print(recorder.msdump_pin(ctypes.byref(ctypes.c_char.from_buffer(memory)), ctypes.c_uint64(len(memory))))
"""
_WHY_NOT_REGISTERED = {
    Pinning.OLD_LINUX: "the driver's call that registers other memory is faulty on Linux 5.10 and older",
    Pinning.ABSENT: "this runtime or chip cannot register other memory",
    Pinning.PRETENDED: "this driver only pretends to pin other memory",
}
_SECONDS_TO_OPEN_DEVICE = 120


@dataclass(frozen=True)
class Check:
    name: str
    # The status is "missing" where only some commands need the thing.
    status: Literal["ok", "missing", "failed"]
    detail: str


def checks() -> Iterator[Check]:
    python = f"Python {platform.python_version()} on {platform.machine()}"
    yield Check("msdump", "ok", f"{msdump.__version__}, {python}, Frida {version('frida')}")
    yield _attempt("hooks", _inject_hooks, "failed")
    yield _attempt("sim engine", lambda: _open_device("sim"), "failed")
    yield _attempt("compiler", _find_compiler, "missing")
    yield _attempt("binutils", _find_binutils, "missing")
    yield (acl := _attempt("acl engine", lambda: _open_device("acl"), "missing"))
    yield _attempt("flight memory", lambda: _pin_memory("acl" if acl.status == "ok" else "sim"), "missing")


def _attempt(name: str, check: Callable[[], str], otherwise: Literal["missing", "failed"]) -> Check:
    try:
        return Check(name, "ok", check())
    except (MsdumpError, OSError, subprocess.TimeoutExpired) as error:
        return Check(name, otherwise, str(error))


def _inject_hooks() -> str:
    command = [sys.executable, "-c", _OPEN_RUNTIME, find_engine("sim").library]
    with tempfile.TemporaryDirectory() as folder:
        run_stats = record(command, Path(folder), Settings(sim=True)).run_stats
    if run_stats.warnings or not run_stats.runtime_seen:
        raise MsdumpError(
            "; ".join(map(reasons.sentence, run_stats.warnings)) or "msdump did not see a test program load the runtime"
        )
    return "msdump can capture a test program"


def _open_device(engine_name: str) -> str:
    library = find_engine(engine_name).library
    simulated = "simulated " if Path(library).is_relative_to(sim_home()) else ""
    return f"{simulated}{_run_on_device(engine_name, _USE_DEVICE)} through {library}"


def _pin_memory(engine_name: str) -> str:
    symbols = [(service, symbol) for service in (Service.PIN, Service.UNPIN) for symbol in SERVICE_SYMBOLS[service]]
    recorder = str(hooks_folder() / "libmsdump_recorder.so")
    output = _run_on_device(engine_name, _USE_DEVICE + _PIN_MEMORY, recorder, json.dumps(symbols))
    # CANN can be set to log to stdout, also as the process ends.
    pinning = Pinning(int([line for line in output.splitlines() if line.isdigit()][-1]))
    if pinning is Pinning.WORKS:
        return (
            f"the {engine_name} engine pins msdump's own memory, so no copied tensor is lost if the program is killed"
        )
    return (
        f"the {engine_name} engine uses aclrtMallocHost, since {_WHY_NOT_REGISTERED[pinning]}. "
        "If SIGKILL ends the program, the tensors that were copied last can be lost"
    )


def _run_on_device(engine_name: str, script: str, *arguments: str) -> str:
    engine = find_engine(engine_name)
    child = subprocess.run(
        [sys.executable, "-c", script, engine.library, *arguments],
        env=engine.environment,
        capture_output=True,
        errors="replace",
        timeout=_SECONDS_TO_OPEN_DEVICE,
        check=False,
    )
    if child.returncode:
        cause = (child.stderr.splitlines() or [f"status {child.returncode}"])[-1].removeprefix("OSError: ")
        raise MsdumpError(cause + ("; on a machine with an NPU, source CANN's set_env.sh" * (engine_name == "acl")))
    return child.stdout.strip()


def _find_compiler() -> str:
    try:
        name = compiler()[0]
    except MsdumpError as error:
        raise MsdumpError(
            f"{error}. You can capture and read without it. "
            "`msdump sim cc`, `msdump try`, `--source` and tiling headers need it"
        ) from error
    return shutil.which(name) or name


def _find_binutils() -> str:
    if path := shutil.which("addr2line"):
        return path
    raise MsdumpError(
        "addr2line was not found, so the findings of a replay and the C++ frames of --stacks have no source lines. "
        "Install binutils to get them"
    )
