import re

import pytest

from msdump._acl.calls_page import page
from support.manual_pages import blocks_of, steps_of
from support.workspace import REPOSITORY


@pytest.mark.parametrize("original", ["README.md", "docs/tutorials/asc-file.md"])
def test_translation_has_the_same_commands_and_output(original):
    english, chinese = (
        [re.sub(r" +# .*", "", code) for code in blocks_of(path)]
        for path in (original, original.replace(".md", ".zh.md"))
    )
    assert english
    assert chinese == english


def test_readme_has_steps_of_the_first_tutorial():
    """test_tutorials.py runs them there."""
    readme, tutorial = (
        steps_of("".join(blocks_of(path, "console"))) for path in ("README.md", "docs/tutorials/asc-file.md")
    )
    assert readme
    for command, shown in readme:
        assert shown in (dict(tutorial)[command], "...\n")


def test_calls_page_is_the_call_table():
    assert (REPOSITORY / "docs/internals/calls.md").read_text() == page()


def test_format_page_reads_a_tensor_without_msdump(work, monkeypatch):
    work.capture('Device().launch("nothing", upload(b"0123456789") + 4)')
    (example,) = blocks_of("docs/reference/capture-format.md", "python")
    monkeypatch.chdir(work.folder)
    names = {}
    exec(example, names)
    assert names["tensor"] == b"456789"


def test_packages_import_only_what_the_architecture_page_allows():
    rows = re.findall(
        r"^\| `(_\w+)` \|.*\|(.*)\|$", (REPOSITORY / "docs/internals/architecture.md").read_text(), re.MULTILINE
    )
    packages = [name for name, _ in rows]
    assert "_replay" in packages
    for position, (name, allowed) in enumerate(rows):
        named = set(re.findall(r"`(\w+)`", allowed))
        allowed_packages = set(packages[:position]) - named if "all" in allowed else named | {"_format"}
        source = "".join(path.read_text() for path in (REPOSITORY / "msdump" / name).glob("*.py"))
        imported = set(re.findall(r"from msdump\.(\w+)", source)) & set(packages)
        assert imported <= allowed_packages | {name}, name
