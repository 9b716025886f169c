"""The common code of the formats that write one folder for each launch."""

import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._export.processes import ALL_DAMAGED
from msdump._export.staging import PRIVATE, make_folder, staged_folder
from msdump._store.launch import StoredLaunch
from msdump._store.losses import Losses
from msdump._store.verify import skipping_if_damaged

# Takes the launch, the empty folder to fill, and the absolute path which that folder will have. Returns remarks.
Writer = Callable[[StoredLaunch, Path, Path], list[str]]

_MAX_NAME = 80


def safe_name(text: str) -> str:
    """Keeps only ASCII letters, digits and underscores, which file systems, shells and Ascend's tools all accept."""
    return re.sub(r"[^A-Za-z0-9_]+", "_", text)[:_MAX_NAME]


def write_folders(
    launches: Sequence[StoredLaunch],
    path: Path,
    write: Writer,
    progress: Callable[[str], None],
    losses: Losses | None = None,
    mode: int = PRIVATE,
) -> list[str]:
    """Writes a single launch directly into `path`. A remark that several launches share is returned once."""
    remarks: dict[str, None] = {}
    with staged_folder(path, mode) as root:
        if len(launches) == 1:
            return list(dict.fromkeys(write(launches[0], root, path.resolve())))
        for done, launch in enumerate(launches):
            progress(f"{done} of {len(launches)} exported")
            name = f"{launch.id.replace(':', '-')}_{safe_name(launch.kernel)}"
            make_folder(root / name, mode)
            with skipping_if_damaged(launch, losses), ExitStack() as undo:
                undo.callback(shutil.rmtree, root / name)
                remarks.update(dict.fromkeys(write(launch, root / name, path.resolve() / name)))
                undo.pop_all()
        if not any(root.iterdir()):
            raise MsdumpError(ALL_DAMAGED)
    return list(remarks)
