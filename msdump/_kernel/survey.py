"""All that one file says about kernels, whichever kind of file it is."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msdump._errors import MsdumpError
from msdump._kernel.catalog import Catalog
from msdump._kernel.elf import ELF_MAGIC, Entry, KernelFile, is_device_code, read_kernel_file
from msdump._kernel.embedded import embedded_kernels
from msdump._kernel.metadata import MAX_METADATA_BYTES, Metadata, Sidecar, parse_metadata, read_limited
from msdump._kernel.names import operator_of, tiling_key_of
from msdump._kernel.order import ordered_slots, parameters_of
from msdump._kernel.slots import Slot
from msdump._kernel.variants import Variant, numpy_name

MAX_FILE_BYTES = 2 << 30


@dataclass(frozen=True)
class SurveyedEntry:
    """An entry, or a whole variant where the file names no entries."""

    name: str
    tiling_key: int | None
    origin: str
    arguments: tuple[Slot, ...] | None
    # dfx, or order for the order in which aclnn passes arguments.
    roles_from: str | None
    core_type: str | None = None
    core_ratio: tuple[int, int] | None = None
    argument_bytes: int | None = None
    chip: str | None = None
    line_information: bool | None = None
    older_name: str | None = None
    # From the ForBinQuery lists: each parameter's dtype and format, in every combination that the binary serves.
    serves: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    operator: str | None = None
    # The binary that holds it, and what that says of it.
    code: tuple[bytes, Entry] | None = field(default=None, repr=False, compare=False)


@dataclass
class Survey:
    kind: str
    entries: list[SurveyedEntry] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def survey_file(path: Path, op_info: Sequence[Path] = ()) -> Survey:
    for given in op_info:
        try:
            if not given.is_dir() and parse_metadata(read_limited(given, MAX_METADATA_BYTES)) == Metadata():
                raise MsdumpError("it describes no operator; give a file such as aic-ascend910b-ops-info.json")
        except MsdumpError as error:
            raise MsdumpError(f"cannot use {given} as op-info: {error}") from error
    try:
        data = read_limited(path, MAX_FILE_BYTES if _is_elf(path) else MAX_METADATA_BYTES)
        return _survey_elf(path, data, op_info) if data.startswith(ELF_MAGIC) else _survey_text(path, data, op_info)
    except MsdumpError as error:
        raise MsdumpError(f"cannot read kernels from {path}: {error}") from error


def _is_elf(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(ELF_MAGIC)) == ELF_MAGIC
    return False


def _survey_elf(path: Path, data: bytes, op_info: Sequence[Path]) -> Survey:
    catalog = Catalog([path.with_name(f"{path.stem}_param.json"), *op_info])
    embedded = [] if is_device_code(data) else embedded_kernels(data)
    if embedded:
        survey = Survey("host binary")
        for image in embedded:
            origin = f"{image.label or 'an unlabelled image'} at {image.offset:#x}"
            code = data[image.offset : image.offset + image.size]
            sidecar = data[image.sidecar] if image.sidecar else b""
            survey.entries += _entries_of(read_kernel_file(code), code, sidecar, origin, catalog, image.core_type)
        return survey

    file = read_kernel_file(data)
    if not file.entries:
        raise MsdumpError("it holds no Ascend kernel; give a kernel's .o, or the library that it was linked into")
    survey = Survey("kernel object" if is_device_code(data) else "CPU kernel")
    beside, sidecar = path.with_suffix(".json"), b""
    if beside != path and beside.exists():
        try:
            sidecar = read_limited(beside, MAX_METADATA_BYTES)
            parsed = parse_metadata(sidecar).sidecar
            if parsed and parsed.sha256 not in (None, hashlib.sha256(data).hexdigest()):
                survey.warnings.append(f"{beside} was written for another build, so its names and types may be wrong")
        except MsdumpError as error:
            survey.warnings.append(f"{beside} is ignored: {error}")
    survey.entries += _entries_of(file, data, sidecar, path.name, catalog)
    return survey


def _entries_of(
    file: KernelFile, image: bytes, sidecar: bytes, origin: str, catalog: Catalog, core_type: str | None = None
) -> Iterator[SurveyedEntry]:
    digest = hashlib.sha256(image).hexdigest()
    for entry in sorted(file.entries.values(), key=lambda entry: (entry.tiling_key or 0, entry.name)):
        known = catalog.describe(file, entry.name, digest, sidecar, None)
        yield SurveyedEntry(
            entry.name,
            entry.tiling_key,
            origin,
            known.slots,
            roles_from="dfx" if known.from_dfx else "order" if known.slots else None,
            core_type=entry.core_type or (known.sidecar.cores if known.sidecar else core_type),
            core_ratio=entry.core_ratio,
            argument_bytes=entry.argument_bytes,
            chip=file.chip,
            line_information=file.has_line_information,
            serves=_served_by(known.variant),
            operator=catalog.operator_of(entry.name, sidecar) or operator_of(entry.name),
            code=(image, entry),
        )


def _survey_text(path: Path, data: bytes, op_info: Sequence[Path]) -> Survey:
    metadata = parse_metadata(data)
    if metadata.sidecar and metadata.sidecar.entry_names:
        return Survey("sidecar", list(_entries_in_sidecar(metadata.sidecar, data, path, Catalog(op_info))))
    if metadata.variants:
        return Survey(metadata.kind, [_whole_variant(variant, path) for variant in metadata.variants])
    if not metadata.operators:
        raise MsdumpError(
            "it is not a kernel object, a host binary, a kernel's .json file, an operator's config or definition, or "
            "op-info"
        )
    survey = Survey(metadata.kind)
    for operator in metadata.operators.values():
        try:
            survey.entries += [_whole_variant(variant, path) for variant in operator.variants()]
        except MsdumpError as error:
            survey.warnings.append(str(error))
    if not survey.entries:
        raise MsdumpError(next(iter(survey.warnings), "its operators have no inputs or outputs"))
    return survey


def _entries_in_sidecar(sidecar: Sidecar, text: bytes, path: Path, catalog: Catalog) -> Iterator[SurveyedEntry]:
    # A sidecar does not name its chip, but CANN keeps it in kernel/<chip>/<operator>/.
    folder = path.absolute().parent.parent
    chip = folder.name if folder.parent.name == "kernel" and folder.name.startswith("ascend") else None
    for name in sidecar.entry_names:
        slots = catalog.slots(KernelFile({}, takes_sync_address_as_global=False), name, "", text, chip)
        yield SurveyedEntry(
            name,
            tiling_key_of(name),
            path.name,
            slots,
            roles_from="order" if slots else None,
            core_type=sidecar.cores,
            chip=chip,
            serves=_served_by(sidecar.variant),
            operator=catalog.operator_of(name, text) or operator_of(name),
        )


def _whole_variant(variant: Variant, path: Path) -> SurveyedEntry:
    # The binary index of an older package lists no parameters.
    has_parameters = variant.interface.inputs or variant.interface.outputs
    slots = ordered_slots(variant, None, sync_slot=False) if has_parameters else None
    return SurveyedEntry(
        variant.name,
        None,
        path.name,
        slots,
        "order" if slots else None,
        older_name=variant.older_name,
        serves=_served_by(variant),
        operator=variant.operator or operator_of(variant.name),
    )


def _served_by(variant: Variant | None) -> dict[str, list[tuple[str, str]]]:
    parameters = parameters_of(variant, "input") + parameters_of(variant, "output") if variant else []
    return {
        parameter.name: list(zip(map(numpy_name, parameter.other_dtypes), parameter.other_formats or (), strict=False))
        for parameter, _ in parameters
        if parameter and parameter.name and parameter.other_dtypes
    }
