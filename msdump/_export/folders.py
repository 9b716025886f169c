"""Formats that give each launch a folder."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from msdump._export.staging import PRIVATE, make_folder, staged_folder
from msdump._store.launch import Launch

# Takes the launch, the empty folder to fill, and the absolute path which that folder will have. Returns remarks.
Writer = Callable[[Launch, Path, Path], list[str]]

_MAX_NAME = 80


def safe_name(text: str) -> str:
    """ASCII letters, digits and underscores, which suit file systems, shells and the vendor's parsers alike."""
    return re.sub(r"[^A-Za-z0-9_]+", "_", text)[:_MAX_NAME]


def write_folders(
    launches: Sequence[Launch], path: Path, write: Writer, progress: Callable[[str], None], mode: int = PRIVATE
) -> list[str]:
    """One launch goes straight into `path`. A remark that several launches share is returned once."""
    remarks: dict[str, None] = {}
    with staged_folder(path, mode) as root:
        for done, launch in enumerate(launches):
            progress(f"{done} of {len(launches)} exported")
            name = f"{launch.id.replace(':', '-')}_{safe_name(launch.kernel)}" if len(launches) > 1 else ""
            if name:
                make_folder(root / name, mode)
            remarks.update(dict.fromkeys(write(launch, root / name, path.resolve() / name)))
    return list(remarks)
