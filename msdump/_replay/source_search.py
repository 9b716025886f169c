"""Chooses the source for a launch that was given none. It searches only the folders that the user has offered."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msdump._errors import CannotReplay, MsdumpError
from msdump._kernel.catalog import Catalog
from msdump._kernel.metadata import parse_metadata
from msdump._kernel.metadata_files import installed_operators
from msdump._sources.checkouts import Checkouts
from msdump._sources.found import OperatorSource
from msdump._sources.packages import Packages
from msdump._store.launch import StoredLaunch

checkouts_at = lru_cache(maxsize=1)(Checkouts)


class NoSource(CannotReplay):
    """Its message is a clause that says why, to follow the reason why a source was needed."""


def check_checkouts(checkouts: Sequence[str | os.PathLike[str]]) -> None:
    if isinstance(checkouts, str | os.PathLike):
        raise MsdumpError('checkouts must be a list, such as checkouts=["ops-nn"]')
    for folder in checkouts:
        if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises for a folder that we may not enter
            raise MsdumpError(f"the checkout {folder} is not a folder: check the path")


def find_source(launch: StoredLaunch, checkouts: tuple[Path, ...], trust: bool) -> OperatorSource:
    """Gives Ascend C that has a path, or raises CannotReplay."""
    stored, binary = launch.record.source, launch.record.dump and launch.record.dump.binary
    digest = hashlib.sha256(launch.blobs.read_all(binary.image)).hexdigest() if binary else None
    folders = installed_operators(os.environ)
    # The capture's author chose this path.
    if trust and stored and (package := Path(stored.package)).is_absolute() and package.name == "tbe":
        folders += (package,)
    packages = _packages_at(folders)
    own = packages.by_hash(launch.kernel, digest) if digest else None
    installed = own[1] if own else None
    if installed and installed.is_python:
        raise _in_python(launch, installed.path)
    if installed and installed.path:
        return installed
    # A checkout may have Ascend C of the same name, which this binary was not built from.
    if (stored and stored.is_python) or (own and own[0].is_tbe) or _has_tbe_sidecar(launch):
        raise _in_python(launch, stored and stored.path)

    namesakes = [] if own else packages.by_name(launch.kernel, launch.process.soc)
    if namesakes and all(each.is_python for each in namesakes):
        raise _in_python(launch, namesakes[0].path)
    found = checkouts_at(checkouts).find(launch.kernel, launch.operator, launch.process.soc)
    namesakes = [each for each in namesakes if each.path and not each.is_python]
    found = found or (namesakes if digest is None else [])
    if len(found) == 1:
        return found[0]
    if found:
        raise NoSource(
            f"several sources have its name; choose one with --source: {', '.join(str(s.path) for s in found)}"
        )
    if namesakes:
        raise NoSource(
            f"the installed {namesakes[0].path} belongs to another build: its .json file has a different hash"
        )
    if installed:
        raise NoSource("its package does not include the source: give a source tree that has it with --checkout")
    if stored and stored.path and not trust:
        raise NoSource(
            f"the capture says that its source was {stored.path!r}: name that package in ASCEND_OPP_PATH or "
            "ASCEND_CUSTOM_OPP_PATH, or pass --trust to search it"
        )
    if checkouts:
        raise NoSource(f"no checkout has its source for {launch.process.soc or 'any chip'}")
    raise NoSource("no installed package has its source: give a source tree that has it with --checkout")


@lru_cache(maxsize=1)
def _packages_at(folders: tuple[Path, ...]) -> Packages:
    return Packages(Catalog(folders))


def _has_tbe_sidecar(launch: StoredLaunch) -> bool:
    binary = launch.record.dump and launch.record.dump.binary
    with suppress(MsdumpError):
        sidecar = parse_metadata(launch.blobs.read_all(binary.sidecar)).sidecar if binary and binary.sidecar else None
        return bool(sidecar and sidecar.is_tbe)
    return False


def _in_python(launch: StoredLaunch, path: object) -> CannotReplay:
    place = f" ({str(path)!r})" if path else ""
    return CannotReplay(
        f"the source of {launch.kernel_name} is Python{place}, so there is no C++ to build for the CPU: give a NumPy "
        "function with --model, or use --engine acl"
    )
