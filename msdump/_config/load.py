"""Reads a session file by walking its YAML nodes beside the settings' types.

Nodes, unlike loaded values, keep line numbers and the text as typed: `010`, `no` and `1:30` are not reinterpreted.
"""

import dataclasses
import os
import re
import shlex
import types
import typing
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import yaml

from msdump._arguments.signature import TilingSpec
from msdump._config import values
from msdump._config.settings import Command, KeyRanges, Settings
from msdump._errors import MsdumpError

MAX_FILE_BYTES = 1 << 20
# Counted after aliases are expanded.
MAX_NODES = 200_000
MAX_TEXT_BYTES = 16 << 20
MAX_DEPTH = 32

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
# Web pages and Chinese input methods produce these. They look like YAML's punctuation, and are not.
_LOOKALIKES = {"\u00a0": " ", "\u3000": " ", "\uff1a": ":", "\uff0c": ","}
_CXX_COMMENT = re.compile(r"(^|\s)//")
_CURLY_QUOTED = re.compile("[\u2018\u201c].*[\u2019\u201d]")


def load_settings(path: Path) -> Settings:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise MsdumpError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_FILE_BYTES:
        raise MsdumpError(f"{path} is larger than 1 MiB, the limit for a session file: is it the right file?")
    try:
        return _parse(path, data)
    except MsdumpError as error:
        raise MsdumpError(str(error).replace("\n", "\\n") + _lookalike_hint(data)) from error


def _lookalike_hint(data: bytes) -> str:
    for number, line in enumerate(data.decode(errors="replace").split("\n"), 1):
        if _CXX_COMMENT.search(line.partition("#")[0]):
            return f". Line {number} has //, but a comment in YAML starts with #"
        for character, meant in _LOOKALIKES.items():
            if character in line.partition("#")[0]:
                return f". Line {number} has a {unicodedata.name(character).lower()}: type {meant!r} instead"
    return ""


def _parse(path: Path, data: bytes) -> Settings:
    try:
        _check_depth(path, data)
        root = yaml.compose(data, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise MsdumpError(_syntax_message(path, error)) from error
    except yaml.YAMLError as error:
        raise MsdumpError(f"{path} is not YAML text ({str(error).splitlines()[0]}): save it as UTF-8") from error
    # PyYAML hands an escape such as \UFFFFFFFF to chr, and a directive's version to int, unchecked.
    except (ValueError, OverflowError) as error:
        raise MsdumpError(f"{path} is not valid YAML: an escape or a directive has a number out of range") from error
    if root is None or root.tag == _NULL:
        return Settings()
    settings: Settings = _Walker(path).read(root, Settings, "")
    return settings


def _check_depth(path: Path, data: bytes) -> None:
    depth = 0
    for event in yaml.parse(data, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise MsdumpError(f"{path} nests deeper than {MAX_DEPTH} levels, the limit for a session file")


def _syntax_message(path: Path, error: yaml.MarkedYAMLError) -> str:
    cause = ", ".join(filter(None, (error.context, error.problem)))
    if "alias" in cause:
        cause += '. Put a glob that starts with * in quotes, as in "*_add"'
    elif r"'\t'" in cause:
        cause += ". Use spaces, not tabs"
    elif "'`'" in cause:
        cause += ". Remove Markdown's backticks"
    elif "escape" in cause:
        cause += ". A backslash is special inside double quotes: use / in a path, or single quotes"
    line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
    return f"{path}{line}: not valid YAML: {cause}"


class _Walker:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._visited = self._characters = 0
        self._tilings: dict[frozenset[tuple[str, Any]], TilingSpec] = {}

    def read(self, node: yaml.Node, wanted: Any, key: str) -> Any:
        self._count(node, key)
        if typing.get_origin(wanted) in (typing.Union, types.UnionType):
            wanted = typing.get_args(wanted)[0]  # always `X | None`, and a null never gets here
        try:
            return self._convert(node, wanted, key)
        except ValueError as error:
            raise self._error(node, key, str(error)) from error

    def _convert(self, node: yaml.Node, wanted: Any, key: str) -> Any:
        origin, parameters = typing.get_origin(wanted), typing.get_args(wanted)
        if isinstance(wanted, type) and dataclasses.is_dataclass(wanted):
            return self._section(node, wanted, key)
        if origin is dict:
            return {
                values.plain_text(name.value): self.read(value, parameters[1], _join(key, name.value))
                for name, value in self._entries(node, key).values()
            }
        if origin is tuple:
            _refuse_bare_list(node)
            return self._items(node, parameters[0], key)
        if wanted is Command:
            return self._command(node, key)
        if wanted is KeyRanges:
            return tuple(pair for text in self._items(node, str, key) for pair in values.key_ranges(text)) or None
        if not isinstance(node, yaml.ScalarNode):
            raise ValueError("write a single value here, not a list or a mapping")
        values.plain_text(node.value)
        if node.style is None and _CURLY_QUOTED.fullmatch(node.value):
            raise ValueError(f'{node.value} has curly quotes, which YAML treats as part of the text: type " instead')
        if wanted is Path:
            if node.style is None and "\\" in node.value:
                raise ValueError(f"{node.value} has a backslash: separate folders with /")
            return self._beside_file(node.value)
        return values.choice(node.value, parameters) if origin is Literal else values.READERS[wanted](node.value)

    def _section(self, node: yaml.Node, section: type, key: str) -> Any:
        fields = typing.get_type_hints(section)
        given = {}
        for name, (name_node, value) in self._entries(node, key).items():
            if name not in fields:
                raise self._error(name_node, _join(key, name), f"unknown key; {_suggest_key(name, fields)}")
            if value.tag != _NULL:
                given[name] = self.read(value, fields[name], _join(key, name))
        if section is not TilingSpec:
            return section(**given)
        # Each compiles a header, and an alias can name it any number of times.
        if (same := frozenset(given.items())) not in self._tilings:
            self._tilings[same] = TilingSpec(**given)
        return self._tilings[same]

    def _items(self, node: yaml.Node, item: Any, key: str) -> tuple[Any, ...]:
        if not isinstance(node, yaml.SequenceNode):
            return (self.read(node, item, key),)
        return tuple(self.read(child, item, f"{key}[{index}]") for index, child in enumerate(node.value))

    def _command(self, node: yaml.Node, key: str) -> tuple[str, ...]:
        words = self._items(node, str, key)
        if isinstance(node, yaml.ScalarNode):
            words = tuple(shlex.split(words[0]))
        if words and "/" in words[0]:
            return (str(self._beside_file(words[0]).absolute()), *words[1:])
        return words

    def _entries(self, node: yaml.Node, key: str, depth: int = 0) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if node.tag == _NULL:
            return {}
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, key, "write `key: value` pairs here, with a space after each colon")
        entries: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for name, value in node.value:
            self._count(name, key)
            if not isinstance(name, yaml.ScalarNode):
                raise self._error(name, key, "a key must be plain text: put it in quotes")
            if name.value in entries:
                first = entries[name.value][0].start_mark.line + 1
                raise self._error(name, _join(key, name.value), f"already set on line {first}: keep one of the two")
            if name.tag != _MERGE:
                entries[name.value] = (name, value)
        for merged in _merged_mappings(node):
            self._count(merged, key)
            if depth > MAX_DEPTH:
                raise self._error(merged, key, f"`<<` is nested deeper than {MAX_DEPTH} levels, or refers to itself")
            for text, entry in self._entries(merged, key, depth + 1).items():
                entries.setdefault(text, entry)
        return entries

    def _beside_file(self, text: str) -> Path:
        if not text:
            raise ValueError("the path is empty: give one, or remove the key")
        return self._path.parent / os.path.expanduser(text)  # noqa: PTH111 (Path's raises on an unknown user)

    def _count(self, node: yaml.Node, key: str) -> None:
        self._visited += 1
        if self._visited > MAX_NODES:
            raise self._error(node, key, f"aliases expand to over {MAX_NODES} values, the limit for a session file")
        self._characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self._characters > MAX_TEXT_BYTES:
            raise self._error(
                node, key, f"aliases expand to over {MAX_TEXT_BYTES >> 20} MiB, the limit for a session file"
            )

    def _error(self, node: yaml.Node, key: str, problem: str) -> MsdumpError:
        return MsdumpError(f"{self._path}:{node.start_mark.line + 1}: {key + ': ' if key else ''}{problem}")


def _refuse_bare_list(node: yaml.Node) -> None:
    """Refuses `add, mul` without brackets, which YAML would read as one glob that matches nothing."""
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if isinstance(item, yaml.ScalarNode) and item.style is None and re.search("[,\uff0c]", item.value):
            raise ValueError(
                f"{item.value!r} is read as a single value: write a list as [a, b], or put the value in quotes"
            )


def _suggest_key(name: str, fields: dict[str, Any]) -> str:
    for section, wanted in fields.items():
        if isinstance(wanted, type) and dataclasses.is_dataclass(wanted) and name in typing.get_type_hints(wanted):
            return f"the closest match is '{section}.{name}': indent it under `{section}:`"
    return values.suggest(name, fields)


def _merged_mappings(node: yaml.MappingNode) -> Iterator[yaml.Node]:
    for name, value in node.value:
        if name.tag == _MERGE:
            yield from value.value if isinstance(value, yaml.SequenceNode) else [value]


def _join(key: str, name: str) -> str:
    return f"{key}.{name}" if key else name
