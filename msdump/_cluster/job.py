"""One replay as it travels. Its paths are the user's own until `opened` places them in a worker's copy."""

import os
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

from msdump import _format as fmt
from msdump._arguments.signature import Signature
from msdump._cluster.parcel import ROOT_MARK, mirrored
from msdump._errors import CannotReplay
from msdump._replay.choice import Choice
from msdump._replay.kernel_choice import Source
from msdump._replay.model import Model, split_model
from msdump._replay.options import ReplayOptions
from msdump._sources.found import Match
from msdump._store.blobs import Blobs
from msdump._store.launch import StoredLaunch

# A model that is a function travels as a file with this suffix.
PICKLED = ".msdump-pickle"
# These change what the simulator computes, so a worker takes the client's values.
SIM_VARIABLES = ("MSDUMP_SIM_SOC", "MSDUMP_SIM_FRESH_BYTE")


@dataclass(frozen=True)
class Job:
    process_number: int
    process: fmt.ProcessRecord
    record: fmt.LaunchRecord
    signature: Signature | None
    is_changed: bool
    source: Source | None
    match: Match | None
    rival: Source | None
    options: ReplayOptions
    saves: bool
    working_folder: Path
    environment: dict[str, str]

    def opened(self, tensors: Path, files: Path) -> tuple[Choice, ReplayOptions]:
        """Moves this process into its copy of the user's working folder."""
        os.chdir(mirrored(files, self.working_folder))
        for name in SIM_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(self.environment)
        launch = StoredLaunch(self.process_number, self.process, self.record, Blobs(tensors), self.signature)
        source, rival = (each and _source_in(files, each) for each in (self.source, self.rival))
        options = replace(
            self.options,
            binary=self.options.binary and mirrored(files, Path(self.options.binary)),
            model=_model_in(files, self.options.model),
            reference=_model_in(files, self.options.reference),
        )
        return Choice(launch, self.is_changed, source, self.match, rival), options


def _source_in(root: Path, source: Source) -> Source:
    def each_in(paths: tuple[Path, ...]) -> tuple[Path, ...]:
        return tuple(mirrored(root, path) for path in paths)

    if tiling := source.tiling:
        header = tiling.header and mirrored(root, tiling.header)
        tiling = replace(tiling, header=header, include_dirs=each_in(tiling.include_dirs))
    return replace(
        source,
        path=mirrored(root, source.path),
        include_dirs=each_in(source.include_dirs),
        defines=tuple(define.replace(ROOT_MARK, str(root)) for define in source.defines),
        neighbours={name: mirrored(root, folder) for name, folder in source.neighbours.items()},
        tiling=tiling,
        # It only leads to the build files, which the client has read.
        original=None,
    )


def _model_in(root: Path, spec: str | Model | None) -> str | Model | None:
    if not isinstance(spec, str):
        return spec
    if not spec.endswith(PICKLED):
        file, name = split_model(spec)
        return f"{mirrored(root, Path(file))}:{name}"
    try:
        model: Model = pickle.loads(mirrored(root, Path(spec)).read_bytes())
    except Exception as error:
        raise CannotReplay(f"a worker cannot load the function ({error!r}): install its libraries there") from error
    return model
