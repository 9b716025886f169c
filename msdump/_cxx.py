"""Finds the user's C++ compiler."""

import os
import shlex
import shutil

from msdump._errors import MsdumpError

CLANG = "clang++"
ADVICE = "install g++ 9 or later, or clang 14 or later, or set CXX to the compiler's path"


def compiler() -> list[str]:
    """Returns the words of `CXX`. Without that variable it returns g++, or clang if there is no g++."""
    try:
        command = shlex.split(os.environ.get("CXX", "")) or [next(filter(shutil.which, ("g++", CLANG)), "g++")]
    except ValueError as error:
        raise MsdumpError(f"CXX is not a valid command ({error}): set it to the path of g++ or clang++") from error
    if shutil.which(command[0]) is None:
        raise MsdumpError(f"the C++ compiler {command[0]} was not found: {ADVICE}")
    return command
