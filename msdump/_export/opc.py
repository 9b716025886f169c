"""The `_param.json` and the script with which CANN's operator compiler rebuilds one variant, for one tiling key."""

import hashlib
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

import jinja2

from msdump._errors import MsdumpError
from msdump._export.folders import safe_name
from msdump._export.staging import PRIVATE
from msdump._kernel.catalog import Catalog
from msdump._kernel.lines import ADD_LINES_BY_HAND
from msdump._kernel.metadata import MAX_METADATA_BYTES, Metadata, parse_metadata, read_limited
from msdump._kernel.metadata_files import installed_operators
from msdump._kernel.names import binary_names_of, snake_case, tiling_key_of, variant_of, without_mode
from msdump._kernel.variants import Interface, derived_name, parameter_file, with_match_mode
from msdump._store.files import write_whole
from msdump._store.launch import StoredLaunch

# The chip that CANN's build compiles each family for.
_CHIP_OF_FAMILY = {
    "ascend310b": "Ascend310B1",
    "ascend310p": "Ascend310P3",
    "ascend610lite": "Ascend610Lite",
    "ascend910": "Ascend910A",
    "ascend910_93": "Ascend910_9391",
    "ascend910b": "Ascend910B1",
    "ascend950": "Ascend950PR_9599",
}


@dataclass(frozen=True)
class _Implementation:
    """The Python function that opc calls to compile the operator."""

    file: str
    function: str
    # The variant's place among the operator's, which numbers its script.
    index: int = 0
    is_guess: bool = False


def write_opc(
    launch: StoredLaunch, folder: Path, *, debug: bool, soc: str | None, metadata: Sequence[Path]
) -> list[str]:
    catalog = _catalog(tuple(metadata), installed_operators(os.environ))
    binary = launch.record.dump and launch.record.dump.binary
    sidecar = launch.blobs.read_all(binary.sidecar) if binary and binary.sidecar else b""
    operator = launch.record.operator or catalog.operator_of(launch.kernel, sidecar) or launch.operator
    if operator is None:
        raise MsdumpError(
            f"{launch.kernel} is not named <Op>_<md5>, and no metadata file lists it under an operator. If opc built "
            "it, give the folder that it is installed in with --metadata. If opc did not build it and you need line "
            f"information, {ADD_LINES_BY_HAND}"
        )
    has_md5 = variant_of(launch.kernel) is not None
    name = variant_of(launch.kernel) or without_mode(binary_names_of(launch.kernel)[0])
    if "/" in name or "\0" in name:
        raise MsdumpError(
            f"opc would use {name!r} as a file name, but that is not a valid file name: check where the capture came "
            "from"
        )
    interface = _interface(launch, operator, name, catalog, sidecar)
    implementation = _implementation(operator, name, catalog)
    chip = _chip(launch, soc)
    key = tiling_key_of(launch.kernel) if launch.tiling_key is None else launch.tiling_key

    parameters = (
        f"{safe_name(operator)}{name.removeprefix(operator)}_param.json"
        if name.startswith(operator)
        else f"{safe_name(name)}_param.json"
    )
    write_whole(folder / parameters, parameter_file(operator, interface, name).encode())
    module = f"{safe_name(implementation.file)}.py"
    script = folder / f"{safe_name(operator)}-{safe_name(implementation.file)}-{implementation.index}.sh"
    text = _template().render(
        binary=name,
        parameters=parameters,
        module=module,
        function=implementation.function,
        chip=chip,
        key=key,
        debug=debug,
    )
    write_whole(script, text.encode())
    script.chmod(PRIVATE)

    remarks = [f"to compile, source CANN's set_env.sh and run: bash {script.name} PATH/TO/{module} OUTPUT_FOLDER"]
    if has_md5 and derived_name(operator, interface) != name:
        remarks.append(
            f"the parameters that were found for {name} do not produce the md5 in its name, so they may differ from "
            "the parameters that it was built with: give its op-info or _param.json with --metadata"
        )
    if implementation.is_guess:
        remarks.append(
            f"no op-info lists {operator}, so msdump assumes that its Python function is {implementation.function}: "
            "if that is wrong, give the op-info with --metadata"
        )
    if build := re.sub(r"_(_kernel)?[0-9]+\Z", "", launch.kernel.removeprefix(name)):
        remarks.append(
            f"the {build} in the kernel's name comes from an opc option that the script does not pass: add the option "
            "after OUTPUT_FOLDER, for example --impl_mode=high_precision"
        )
    if key is None:
        remarks.append(f"{launch.kernel} has no tiling key, so the script compiles every key")
    if soc is None and launch.process.simulated:
        remarks.append(f"{chip} is the chip that was simulated: give the name of your own chip with --soc")
    return remarks


@lru_cache(maxsize=1)
def _catalog(given: tuple[Path, ...], installed: tuple[Path, ...]) -> Catalog:
    for path in given:
        try:
            is_folder = os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises for a folder that we may not enter
            if not is_folder and parse_metadata(read_limited(path, MAX_METADATA_BYTES)) == Metadata():
                raise MsdumpError("it is not a kernel's .json file, an operator's config or op-info")
        except MsdumpError as error:
            raise MsdumpError(f"cannot use --metadata {path}: {error}") from error
    return Catalog([*given, *installed])


def _interface(launch: StoredLaunch, operator: str, name: str, catalog: Catalog, sidecar: bytes) -> Interface:
    """Returns the description whose md5 is in the kernel's name. If none matches, it returns the best candidate."""
    binary = launch.record.dump and launch.record.dump.binary
    digest = hashlib.sha256(launch.blobs.read_all(binary.image)).hexdigest() if binary else ""
    first = None
    for variant in catalog.variants(launch.kernel, digest, sidecar, launch.process.soc):
        found = variant.interface
        if found.mode == "static":
            raise MsdumpError(
                f"{launch.kernel} was compiled for fixed shapes and attribute values, and this format describes "
                "dynamic-shape builds: set op_debug_config=ccec_g in the framework that compiled it"
            )
        first = first or found
        # Older toolkits hash no match mode, and a sidecar may state another one than was hashed.
        for interface in (found, with_match_mode(found, "FormatAgnostic"), with_match_mode(found, None)):
            if derived_name(operator, interface) == name:
                return interface
    if first is None:
        raise MsdumpError(
            f"the capture does not say which dtypes, formats and attributes {name} was built for: use --metadata to "
            "give the kernel's .json file, its op-info, or the folder that the operator is installed in"
        )
    return first


def _implementation(operator: str, name: str, catalog: Catalog) -> _Implementation:
    usual = snake_case(operator)
    found = _Implementation(usual, usual, is_guess=True)
    for listed in catalog.operators(operator):
        file, function = (listed.settings.get(f"{key}.value") or usual for key in ("opFile", "opInterface"))
        with suppress(MsdumpError):
            for index, variant in enumerate(listed.variants()):
                if name in (variant.name, variant.older_name):
                    return _Implementation(file, function, index)
        if found.is_guess:
            found = _Implementation(file, function)
    return found


def _chip(launch: StoredLaunch, given: str | None) -> str:
    chip = launch.process.soc if given is None else given
    if chip is None:
        raise MsdumpError(
            f"the capture does not say which chip ran launch {launch.id}: give the chip's name, for example --soc "
            "Ascend910B3"
        )
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", chip):
        raise MsdumpError(f"{chip!r} is not a chip's name: write a name such as --soc Ascend910B3")
    if chip.islower() and chip.startswith("ascend"):
        return _CHIP_OF_FAMILY.get(chip, "Ascend" + chip.removeprefix("ascend").upper())
    return chip


def _template() -> jinja2.Template:
    """Returns the script's template, in which every value is quoted as one shell word."""
    environment = jinja2.Environment(
        finalize=lambda value: shlex.quote(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.from_string((files(__package__) / "opc_script.sh.jinja").read_text(encoding="utf-8"))
