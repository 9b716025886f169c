"""Runs launch_loop.c on a runtime that does nothing."""

import shutil
from pathlib import Path

import msdump
from benchmarks.harness import HERE, MSDUMP, Finished, compile_c, require, run


class LaunchLoop:
    def __init__(self, folder: Path) -> None:
        library = compile_c(folder / "libnull_runtime.so", "-shared", "-fPIC", HERE / "null_runtime.c")
        self.program = compile_c(folder / "launch_loop", HERE / "launch_loop.c", library)
        self.capture = folder / "capture"

    def bare(self, launches: int, threads: int = 1, env: dict[str, str] | None = None) -> Finished:
        return run(self.program, launches, threads, 0, env=env)

    def recorded(self, flags: tuple[str, ...], launches: int, threads: int = 1) -> Finished:
        finished = run(*MSDUMP, "run", *flags, "-o", self.capture, "--", self.program, launches, threads, 0)
        listed = msdump.Capture(self.capture).launches
        require(len(listed) == launches * threads, f"msdump listed {len(listed)} of {launches * threads} launches")
        require([arg.kind for arg in listed[-1].args] == ["pointer"] * 3 + ["value"] * 2, "arguments are missing")
        shutil.rmtree(self.capture)
        return finished


def nanoseconds_per_launch(stdout: str) -> float:
    return float(stdout.split()[1])
