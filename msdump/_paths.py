"""Where the parts that CMake built were installed."""

import functools
from pathlib import Path

import msdump
from msdump._errors import MsdumpError


@functools.cache
def _native_root() -> Path:
    # An editable install keeps the Python sources and the built files in two folders of one package.
    for folder in msdump.__path__:
        if (root := Path(folder, "_native")).is_dir():
            return root
    raise MsdumpError("msdump's native parts are not built: run `pip install .` in its source folder")


def hooks_folder() -> Path:
    return _native_root() / "hooks"


def sim_home() -> Path:
    return _native_root() / "sim"


def demo_folder() -> Path:
    return _native_root() / "demo"
