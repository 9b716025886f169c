"""The time that `msdump sim cc` takes for tiled_add.cpp, when the cache has our precompiled headers and no kernel.

The baseline is g++ building a program that prints a number. Before msdump had the cube unit and the high-level calls,
whose headers are most of the text now, the ratio was 1.45.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import HERE, MSDUMP, Row, medians, run


def rows(folder: Path, rounds: int) -> Iterator[Row]:
    cache, program = folder / "cache", folder / "print.cpp"
    program.write_text("#include <iostream>\nint main() { std::cout << 1; }\n")

    def build_kernel() -> float:
        shutil.rmtree(cache / "msdump" / "kernels", ignore_errors=True)
        command = (*MSDUMP, "sim", "cc", HERE / "tiled_add.cpp", "-o", folder / "add.o")
        return run(*command, env={"XDG_CACHE_HOME": str(cache)}).seconds

    # The second build precompiles the headers.
    for _ in range(2):
        build_kernel()
    kernel, plain = medians(rounds, build_kernel, lambda: run("g++", program, "-o", folder / "print").seconds)
    yield Row("Compiling the add", kernel, "g++ on a small program", plain, "s", "at most", 1.45)
