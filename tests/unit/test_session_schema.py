"""The schema and the loader take and refuse the same files."""

import json

import pytest
import yaml
from click.testing import CliRunner
from jsonschema import Draft7Validator

from msdump import MsdumpError
from msdump._cli import _msdump
from msdump._config.load import load_settings
from msdump._config.schema import session_schema
from support.workspace import REPOSITORY

SCHEMA = session_schema()
VALIDATOR = Draft7Validator(SCHEMA)
PROBES = (
    *(None, True, 5000, -1, 1.5, "yes", "word", "trace", "stats", "shape", "list", "inout", "workspace", "half"),
    *("512 MB", "1.5GiB", "10s", "1-3;7", "n > 1", [], [1, 2], ["n > 1"], [[1]], {"unknown": [1]}),
)


def keys(schema, wrap=lambda value: value, path=""):
    """Each key's path, its schema, and a function that makes a file with a value there."""
    for name, entry in schema.get("properties", {}).items():
        # A shape needs a type.
        beside = {"dtype": "int8"} if name == "shape" else {}

        def place(value, name=name, beside=beside):
            return wrap({name: value} | beside)

        yield path + name, entry, place
        yield from keys(entry, place, f"{path}{name}.")
    for option in schema.get("anyOf", ())[:1]:
        yield from keys(option, wrap, path)
    if isinstance(entry := schema.get("additionalProperties"), dict):
        yield from keys(entry, lambda value: wrap({"any": value}), f"{path}*.")


def test_the_committed_schema_is_what_the_command_prints():
    Draft7Validator.check_schema(SCHEMA)
    printed = CliRunner().invoke(_msdump, ["config", "schema"]).stdout
    committed = (REPOSITORY / "configs" / "session.schema.json").read_text()
    assert printed == committed, "run: msdump config schema > configs/session.schema.json"


def test_every_key_is_described():
    assert [path for path, entry, _ in keys(SCHEMA) if entry["description"] == path.rpartition(".")[2]] == []


def test_the_examples_are_valid():
    paths = [*REPOSITORY.glob("configs/*.yaml"), *REPOSITORY.glob("examples/*/session.yaml")]
    assert paths
    for path in paths:
        VALIDATOR.validate(yaml.safe_load(path.read_text()))


# A tiling section is compiled when it is loaded.
@pytest.mark.parametrize(
    "place", [pytest.param(place, id=path) for path, _, place in keys(SCHEMA) if ".tiling." not in path]
)
def test_both_judge_each_key_alike(place, tmp_path):
    for value in PROBES:
        (path := tmp_path / "session.yaml").write_text(json.dumps(place(value)))
        try:
            load_settings(path)
            problem = ""
        except MsdumpError as error:
            problem = str(error)
        # Which names a dimension may use depends on other keys.
        if "neither a number nor" not in problem:
            assert VALIDATOR.is_valid(place(value)) == (not problem), (value, problem)
