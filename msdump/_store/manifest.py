"""Recognising a capture."""

from pathlib import Path

from msdump._errors import MsdumpError
from msdump._format import FORMAT_NAME, FORMAT_VERSION, MANIFEST, Manifest
from msdump._store.files import read_record


def read_manifest(root: Path) -> Manifest:
    if not root.is_dir():
        raise MsdumpError(f"{root} is not a folder: give the folder that `msdump run -o` wrote")
    manifest = read_record(root, root / MANIFEST, Manifest) if (root / MANIFEST).exists() else None
    if manifest is None or manifest.format != FORMAT_NAME:
        raise MsdumpError(f"{root} is not an msdump capture: it has no {MANIFEST} that msdump wrote")
    return manifest


def require_known_version(root: Path) -> None:
    version = read_manifest(root).version
    if version < 1:
        raise MsdumpError(f"{root} is damaged: format version {version} does not exist. Copy the capture again")
    if version > FORMAT_VERSION:
        raise MsdumpError(
            f"{root} has format version {version}, but this msdump reads only versions up to {FORMAT_VERSION}: "
            "upgrade msdump"
        )
