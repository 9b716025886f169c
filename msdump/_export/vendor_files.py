"""The binary and the buffers that a kernel dump and an `msprof op` test case both point to."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from msdump._arguments.block import WORD
from msdump._errors import MsdumpError
from msdump._export.manifest import gap_remarks, manifest
from msdump._export.vendor_binary import vendor_binary
from msdump._export.vendor_slots import Slot, has_ffts_slot, vendor_slots
from msdump._store.argument import StoredArgument
from msdump._store.arrays import Pieces
from msdump._store.files import open_private
from msdump._store.launch import StoredLaunch
from msdump._vendor.formats import MANIFEST, TILING_FILE

FOLDER_MODE = 0o750
_FILE_MODE = 0o640
_MAX_PATH_BYTES = 2048
# `;` separates paths with no escape, and bytes that are not UTF-8 cannot go in JSON.
_BAD_IN_PATH = re.compile("[;\x00-\x1f\x7f\ud800-\udfff]")


class Buffer(NamedTuple):
    path: str
    size: int


class VendorFiles:
    """Writes the files into `folder`, and refers to each by its absolute path in `home`.

    MindStudio's tools would resolve a relative path against their own folder.
    """

    def __init__(self, launch: StoredLaunch, folder: Path, home: Path, *, name_outputs: bool, legacy: bool) -> None:
        self._folder, self._home = folder, home
        self.results = self._path("results")
        self.remarks = gap_remarks(launch)
        self.slots = vendor_slots(launch, name_outputs, self.remarks)
        self.binary = vendor_binary(launch, self.remarks)
        self.ffts = has_ffts_slot(launch)
        # In ACL mode the runtime decides on the FFTS slot, and a wrong decision shifts every argument.
        self.legacy = legacy or self.ffts != self.binary.runtime_adds_ffts
        self.tiling_key = self.binary.tiling_key
        self.tiling: Buffer | None = None
        self.inputs: list[tuple[Slot, Buffer | None]] = []

        self.binary_path = self.write("aicore_binary.o", [self.binary.image])
        self.write("aicore_binary.json", [self.binary.sidecar])
        self._write_buffers(launch)
        if self.legacy:
            self._suit_legacy_mode(launch)

    def sizes(self, group: str) -> list[tuple[Slot, int]]:
        return [(slot, slot.arg.nbytes) for slot in self.slots if slot.group == group and slot.arg]

    def write(self, name: str, pieces: Pieces) -> str:
        path = self._path(name)
        with open_private(self._folder / name, "x") as file:
            file.writelines(pieces)
            os.fchmod(file.fileno(), _FILE_MODE)
        return path

    def _path(self, name: str) -> str:
        path = str(self._home / name)
        if bad := _BAD_IN_PATH.search(path):
            raise MsdumpError(
                f"MindStudio's tools do not accept a path that contains {bad[0]!r}: give -o a path other than "
                f"{self._home}"
            )
        if len(path.encode()) > _MAX_PATH_BYTES:
            raise MsdumpError(
                f"MindStudio's tools do not accept a path that is longer than {_MAX_PATH_BYTES} bytes: choose a "
                "shorter -o"
            )
        return path

    def _write_buffers(self, launch: StoredLaunch) -> None:
        files: dict[StoredArgument, dict[str, str]] = {}
        for number, slot in enumerate(self.slots):
            buffer = None
            if arg := slot.arg:
                names = files[arg] = {}
                if slot.group in ("input", "tiling"):
                    names["before"] = TILING_FILE if slot.group == "tiling" else f"input_{number}.bin"
                    buffer = Buffer(self.write(names["before"], arg.pieces("before") or ()), arg.nbytes)
                if arg.may_be_output and (slot.group == "output" or arg.was_changed) and arg.pieces("after"):
                    names["after"] = f"expected_{number}.bin"
                    self.write(names["after"], arg.pieces("after") or ())
            if slot.group == "input":
                self.inputs.append((slot, buffer))
            elif slot.group == "tiling":
                self.tiling = buffer
        self.write(MANIFEST, [manifest(launch, files)])

    def _suit_legacy_mode(self, launch: StoredLaunch) -> None:
        if self.tiling_key is not None and self.tiling is None:
            # Given a key, the launcher always announces tiling. Without any, its address would land in slot 0.
            if self.binary.can_be_found_by_name and not self.ffts:
                self.tiling_key = None
                self.remarks.append(
                    f"{launch.kernel_name} is looked up by name, because a lookup by tiling key needs tiling data as "
                    "the last argument"
                )
            else:
                self.tiling = Buffer(self.write(TILING_FILE, [bytes(WORD)]), WORD)
                self.remarks.append(
                    f"{launch.kernel_name} gets unused tiling data after its arguments, because a lookup by tiling key "
                    "needs tiling data"
                )
        if self.ffts and self.tiling_key is None:
            self.remarks.append(
                f"{launch.kernel_name} has no tiling key, so MindStudio's kernel-launcher passes a pointer to the FFTS "
                "address instead of the address itself: synchronisation between cores may fail"
            )
