import re
from pathlib import Path

import pytest

from msdump._acl.calls_page import page
from support.manual_pages import blocks_of, steps_of
from support.workspace import REPOSITORY

MANUAL = sorted(path.relative_to(REPOSITORY) for path in REPOSITORY.glob("docs/**/*.md"))
READMES = [Path("README.md"), Path("README.zh.md")]


def prose_of(path):
    return re.sub(r"^```.*?^```$", "", (REPOSITORY / path).read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def links_of(path):
    """The file and the anchor of each relative link."""
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose_of(path)):
        yield (REPOSITORY / (path.parent / target if target else path)).resolve(), anchor


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", READMES + MANUAL, ids=str)
def test_links_lead_to_a_file_and_a_heading(path):
    for target, anchor in links_of(path):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), target


@pytest.mark.parametrize("readme", READMES, ids=str)
def test_readme_lists_every_page(readme):
    listed = {target for target, _ in links_of(readme)}
    assert [path for path in MANUAL if (REPOSITORY / path).resolve() not in listed] == []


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
