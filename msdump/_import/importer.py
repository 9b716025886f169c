"""The work of `msdump import`: converts dumps to the records of a capture."""

import shutil
import socket
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from msdump import __version__
from msdump import _format as fmt
from msdump import _reasons as reasons
from msdump._acl.options import MAGIC
from msdump._arguments.allocations import Allocations
from msdump._arguments.declared import SignatureMismatch, apply_signature
from msdump._arguments.kernel_parameters import typed_parameters
from msdump._arguments.parameters import apply_parameters
from msdump._arguments.signature import Signature, find_signature
from msdump._errors import MsdumpError
from msdump._import.binary import Binary
from msdump._import.block import allocate, build_block, is_inline
from msdump._import.completion import complete
from msdump._import.discovery import find_dumps, read_dump
from msdump._import.expected import expected_outputs
from msdump._import.export_manifest import add_export_manifest
from msdump._import.files import Files
from msdump._import.foreign import Answers, ForeignLaunch, Unusable
from msdump._import.regions import store_regions
from msdump._import.staging import staged
from msdump._store.blobs import Blobs, content_hash
from msdump._store.writer import CaptureWriter, IfExists
from msdump._text import encodable


@dataclass(frozen=True)
class Request:
    path: Path
    answers: Answers
    with_binary: bool
    other_folders: Sequence[Path]
    signatures: Mapping[str, Signature]
    command: list[str]


@dataclass
class Imported:
    path: Path
    record: fmt.LaunchRecord
    # Every file that the dump led to, and that is now in the capture.
    files: list[Path]
    faulted: bool
    id: str = ""


def import_dumps(request: Request, root: Path, if_exists: IfExists, progress: Callable[[str], None]) -> list[Imported]:
    started_ns = time.time_ns()
    with _naming(request.path):
        paths = find_dumps(request.path)
    if len(paths) > 1 and request.answers != Answers():
        raise MsdumpError(
            f"{request.path} holds {len(paths)} dumps, but the flags can describe only one launch: import one file at "
            f"a time, such as {paths[0]}, with --append"
        )
    with staged(root, if_exists) as staging:
        imported = [_import(number, path, request, staging.blobs, progress) for number, path in enumerate(paths)]

        def write_records(writer: CaptureWriter, undo: ExitStack) -> None:
            process = writer.add_process(fmt.ProcessRecord(writer.run_id, "an unknown host", 0))
            undo.callback(shutil.rmtree, writer.root / fmt.PROCESSES / str(process.number), ignore_errors=True)
            process.append([each.record for each in imported])
            run = fmt.RunRecord(
                __version__, socket.gethostname(), list(map(encodable, request.command)), "import", started_ns, 0
            )
            for each in imported:
                each.id = f"{process.number}:{each.record.number}"
            faults = (each.record for each in imported if each.faulted)
            run.culprits = [
                fmt.Culprit(process.number, each.number, each.kernel, reasons.DUMPED_BY_CANN) for each in faults
            ]
            writer.write_run(run)

        staging.commit(write_records)
    return imported


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except Unusable as error:
        raise MsdumpError(f"{path}: {error}") from error
    except OSError as error:
        raise MsdumpError(f"cannot import {path}: {error}") from error


def _import(number: int, path: Path, request: Request, blobs: Blobs, progress: Callable[[str], None]) -> Imported:
    with _naming(path):
        files = Files(path, request.other_folders)
        launch = read_dump(path, files)
        add_export_manifest(launch, files)
        binary = complete(launch, request.answers, files, request.with_binary)
        assert launch.kernel is not None
        assert launch.block_dim is not None
        record = fmt.LaunchRecord(
            number,
            launch.kernel,
            launch.kind,
            launch.block_dim,
            launch.time_ns or time.time_ns(),
            thread=0,
            device=launch.device,
            stream=launch.stream,
            tiling_key=launch.tiling_key,
            binary_hash=content_hash(binary.image) if binary else None,
        )
        buffers = [buffer for buffer in launch.buffers if not is_inline(buffer)]
        record.allocations = allocate(buffers)
        record.block, record.args = build_block(launch.args, record.allocations, binary.slots if binary else ())
        if binary and not any(slot.name for slot in binary.slots):
            parameters, find = typed_parameters(binary.image, binary.entry), Allocations(record.allocations).find
            record.args = apply_parameters(record.block, find, record.args, parameters, 0) or record.args
        if signature := find_signature(request.signatures, launch.kernel):
            _apply(signature, record, blobs)
        expected = {buffer.address: buffer.expected for buffer in buffers if buffer.address and buffer.expected}
        expected |= expected_outputs(record.args, request.answers)
        regions = store_regions(record.allocations, buffers, expected, blobs, progress)
        record.dump = fmt.Dump(regions, _store_binary(binary, launch, blobs) if binary else None)
        record.reason = None if expected else reasons.NO_RESULTS
        record.notes = [
            note.given(*(encodable(each) if isinstance(each, str) else each for each in note.details))
            for note in launch.notes
        ]
        return Imported(path, record, list(files.found), launch.faulted)


def _apply(signature: Signature, record: fmt.LaunchRecord, blobs: Blobs) -> None:
    assert record.block is not None
    try:
        record.args = apply_signature(record.block, Allocations(record.allocations).find, record.args, signature)
    except SignatureMismatch as mismatch:
        raise Unusable(
            f"the signature of {record.kernel} does not match its arguments ({mismatch}): correct it, or add scalars "
            "with --arg"
        ) from mismatch
    if signature.tiling:
        record.tiling_layout = blobs.put_content(msgspec.json.encode(signature.tiling.layout))


def _store_binary(binary: Binary, launch: ForeignLaunch, blobs: Blobs) -> fmt.BinaryRecord:
    """Only a load from memory takes the magic as an option. A load from a file reads it from the .json file."""
    return fmt.BinaryRecord(
        "data" if launch.magic else "file",
        blobs.put_content(binary.image),
        encodable(binary.name),
        blobs.put_content(binary.sidecar) if binary.sidecar else None,
        [fmt.Option(MAGIC, launch.magic)] if launch.magic else [],
    )
