"""Finds the user's C++ compiler."""

import os
import shlex
import shutil

from msdump._errors import MsdumpError


def compiler() -> list[str]:
    """The words of `CXX`, or g++."""
    try:
        command = shlex.split(os.environ.get("CXX", "")) or ["g++"]
    except ValueError as error:
        raise MsdumpError(f"CXX is not a valid command ({error}): set it to g++ 9 or later") from error
    if shutil.which(command[0]) is None:
        raise MsdumpError(
            f"the C++ compiler {command[0]} was not found: install g++ 9 or later, or set CXX to its path"
        )
    return command
