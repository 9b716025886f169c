"""The Python file that a package holds for each operator. For Ascend C, it only says how to call the compiler."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msdump._sources.auto_sync import auto_sync_among
from msdump._sources.found import AutoSync, defines_among, is_file, text_of

_NAMES = ("op_type", "origin_func_name", r"ascendc_src_\w+", "src", r"custom_(?:all_)?compile_options")
# One line at a time, since parsing whole files would slow a run.
_ASSIGNMENT = re.compile(rf"^ +({'|'.join(_NAMES)}) = (.{{1,4000}})$", re.MULTILINE)
_FILE_NAME = re.compile(r"""["']([\w./-]+\.cpp)["']""")
_EVERY_CHIP = "__ALLSOC__"


@dataclass(frozen=True)
class Wrapper:
    operator: str | None
    interface: str
    source: Path | None
    defines: tuple[str, ...]
    auto_sync: AutoSync | None


def read_wrapper(path: Path, text: str, chip: str) -> Wrapper | None:
    """Returns None if the file is not a wrapper, but the operator's own source."""
    lines = dict(_ASSIGNMENT.findall(text))
    values = {name: _literal(line) for name, line in lines.items()}
    words = {name: value for name, value in values.items() if isinstance(value, str)}
    if "origin_func_name" not in words:
        return None
    # Older wrappers have the file's name only in the expression for `src`.
    file = words.get("ascendc_src_file") or next(iter(_FILE_NAME.findall(lines.get("src", ""))), f"{path.stem}.cpp")
    folders = [words.get("ascendc_src_dir_ex"), words.get("ascendc_src_dir"), path.stem, file.removesuffix(".cpp")]
    options = [
        option
        for name in ("custom_all_compile_options", "custom_compile_options")
        for option in _options(values.get(name), chip)
    ]
    source = _source(path, file, [folder for folder in folders if folder])
    return Wrapper(
        words.get("op_type"), words["origin_func_name"], source, defines_among(options), auto_sync_among(options, path)
    )


def auto_sync_of_installed(source: Path, chip: str) -> AutoSync | None:
    """Handles a source in a package that was not searched.

    Its wrapper has the same name, and lies beside it or beside the folder `ascendc`.
    """
    folders = [source.parent, *(each.parent / "dynamic" for each in source.parents[:2] if each.name == "ascendc")]
    paths = (folder / f"{source.stem}.py" for folder in folders)
    wrappers = (read_wrapper(path, text_of(path), chip) for path in paths)
    return next((wrapper.auto_sync for wrapper in wrappers if wrapper and wrapper.source == source), None)


def ascendc_folder(wrapper: Path) -> Path:
    return (wrapper.parent.parent if wrapper.parent.name == "dynamic" else wrapper.parent) / "ascendc"


def _source(wrapper: Path, file: str, folders: list[str]) -> Path | None:
    places = [(ascendc_folder(wrapper), Path(folder, file)) for folder in folders]
    places.insert(2, (wrapper.parent, Path(file)))
    inside = (base / rest for base, rest in places if not rest.is_absolute() and ".." not in rest.parts)
    return next(filter(is_file, inside), None)


def _options(value: object, chip: str) -> list[str]:
    # The generator leaves a comma behind the dict.
    table = value[0] if isinstance(value, tuple) and value else value
    lists = [table.get(chip), table.get(_EVERY_CHIP)] if isinstance(table, dict) else []
    return [option for each in lists if isinstance(each, list) for option in each if isinstance(option, str)]


def _literal(text: str) -> object:
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text.strip())
    return None
