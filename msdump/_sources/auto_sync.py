"""What a source's build files say of `--cce-auto-sync`, the compiler's automatic synchronisation."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msdump._kernel.names import spelling
from msdump._sources.cmake_calls import by_keyword, calls_in
from msdump._sources.found import AutoSync, is_file, text_of

_OPTION = re.compile(r"--cce-auto-sync(?:=(on|off))?(?![\w=-])")
_CMAKE_FILE = "CMakeLists.txt"
_TREE_CONFIG = "scripts/kernel/binary_config/ascendc_config.json"
_OPERATOR_COMMANDS = ("add_ops_compile_options", "npu_op_kernel_options")
_TARGET_COMMANDS = ("ascendc_compile_options", "target_compile_options")
_SOURCE_COMMANDS = ("ascendc_library", "ascendc_fatbin_library", "add_executable", "add_library", "target_sources")


def auto_sync_among(options: Iterable[str], origin: Path) -> AutoSync | None:
    """As in CANN's operator build, one `off` anywhere among the options turns it off."""
    values = [value for option in options for value in _OPTION.findall(option)]
    return AutoSync("off" not in values, origin) if values else None


def auto_sync_of(source: Path, operator: str | None, entry: str | None, chip: str) -> AutoSync | None:
    """Returns None if no file mentions the option. Without an operator name, it tries the entry's and the source's."""
    source = source.resolve()
    kernels = next((folder for folder in source.parents if folder.name == "op_kernel"), None)
    if kernels is None:
        settings = [_of_target(folder / _CMAKE_FILE, source) for folder in source.parents[:2]]
    else:
        names = {spelling(name) for name in ([operator] if operator else [entry or "", source.stem])}
        settings = [
            _of_operator(kernels.parent / each / _CMAKE_FILE, names, chip) for each in ("", "op_host", "op_kernel")
        ]
        config = next(filter(is_file, (folder / _TREE_CONFIG for folder in kernels.parents)), None)
        settings.append(_of_tree(config, names, chip) if config else None)
    return min(filter(None, settings), key=lambda setting: setting.is_on, default=None)


def _of_operator(path: Path, names: Collection[str], chip: str) -> AutoSync | None:
    options = []
    for command, words in calls_in(path):
        settings = by_keyword(words)
        chips = [each.lower() for each in (*settings["COMPUTE_UNIT"], *settings["COMPUTE_UNITS"])]
        if chips and chip not in chips:
            continue
        if command == "add_kernel_sources":
            options += settings["OPTIONS"]
            options += ["--cce-auto-sync=off" for word in settings["AUTO_SYNC"] if word.lower() == "false"]
        elif command in _OPERATOR_COMMANDS:
            operators = (*settings["OP_NAME"], *settings["OP_TYPE"], *settings[""])
            if any(each == "ALL" or spelling(each) in names for each in operators):
                options += settings["OPTIONS"]
    return auto_sync_among(options, path)


def _of_target(path: Path, source: Path) -> AutoSync | None:
    """A file may build the source into several targets. The option is off only if all of them turn it off."""
    calls = [(command, words) for command, words in calls_in(path) if words]

    def names_source(words: list[str]) -> bool:
        return any(word.rpartition("/")[2] == source.name for word in words)

    lists = {f"${{{words[words[0] in ('GLOB', 'APPEND')]}}}" for _, words in calls if names_source(words[1:])}
    targets = {
        words[0]
        for command, words in calls
        if command in _SOURCE_COMMANDS and (names_source(words) or not lists.isdisjoint(words))
    }
    settings = [auto_sync_among(_target_options(calls, target), path) for target in targets]
    return settings[0] if settings and all(each == settings[0] for each in settings) else None


def _target_options(calls: list[tuple[str, list[str]]], target: str) -> Iterator[str]:
    for command, words in calls:
        if command in _TARGET_COMMANDS and words[0] == target:
            yield from words[1:]


def _of_tree(path: Path, names: Collection[str], chip: str) -> AutoSync | None:
    """An operator may be listed twice for a chip. The tree's build script then takes the last."""
    try:
        rows = json.loads(text_of(path))
    except (ValueError, RecursionError):
        return None
    setting = None
    for row in rows if isinstance(rows, list) else ():
        if isinstance(row, dict) and spelling(str(row.get("name"))) in names:
            chips, value = row.get("compute_units"), row.get("auto_sync")
            value = value.get(chip) if isinstance(value, dict) else value
            if isinstance(chips, list) and chip in chips and isinstance(value, bool):
                setting = AutoSync(value, path)
    return setting
