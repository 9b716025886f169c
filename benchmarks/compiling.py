"""The CPU time that `msdump sim cc` takes for tiled_add.cpp: with an empty cache, and with our headers precompiled.

The goal is to be no slower than commit d2f262f, which had only the vector calls and no precompiled headers. That
commit cannot run here, so g++ building a small program stands in as the measure of the machine's speed.
"""

import resource
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import HERE, MSDUMP, Row, medians, require, run

# That of d2f262f: 0.555 s over 0.361 s, the medians of seven rounds with an empty cache and g++ 12.2 on x86-64.
_EARLIER_RATIO = 1.54


def _cpu_seconds(*command: object, env: dict[str, str] | None = None) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run(*command, env=env)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    program, cold, warm = folder / "print.cpp", folder / "cold", folder / "warm"
    program.write_text("#include <iostream>\nint main() { std::cout << 1; }\n")

    def build_kernel(cache: Path, *, without: str) -> float:
        shutil.rmtree(cache / without, ignore_errors=True)
        command = (*MSDUMP, "sim", "cc", HERE / "tiled_add.cpp", "-o", folder / "add.o")
        return _cpu_seconds(*command, env={"XDG_CACHE_HOME": str(cache)})

    for _ in range(4):
        build_kernel(warm, without="msdump/kernels")
    preludes = (warm / "msdump" / "preludes").glob("*.o")
    require(any(path.stat().st_size > 1 << 20 for path in preludes), "the headers were not precompiled")
    first, later, plain = medians(
        rounds,
        lambda: build_kernel(cold, without="msdump"),
        lambda: build_kernel(warm, without="msdump/kernels"),
        lambda: _cpu_seconds("g++", program, "-o", folder / "print"),
    )
    for cache, seconds in (("an empty cache", first), ("precompiled headers", later)):
        yield Row(
            f"Compiling the add, with {cache}", seconds, "g++ on a small program", plain, "s", "at most", _EARLIER_RATIO
        )
