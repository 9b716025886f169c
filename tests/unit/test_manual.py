"""`msdump manual`, and the messages that send users to it."""

import ast
import os
import pty
import re
import subprocess

import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner

from msdump._cli import _msdump
from msdump._cli.manual import manual
from msdump._errors import MsdumpError
from msdump._manual import find_page, pages
from support.workspace import MSDUMP, REPOSITORY

NATIVE = ("*.c", "*.cpp", "*.h", "*.js", "*.jinja", "*.j2")


def files(folders, patterns):
    found = (path for folder in folders for pattern in patterns for path in (REPOSITORY / folder).rglob(pattern))
    return [path for path in found if "_native" not in path.parts]


@pytest.fixture(scope="module")
def source_texts():
    """Each string of the product with its file. Python joins a string that is written on several lines."""
    texts = []
    for path in files(("msdump", "sim"), ("*.py",)):
        constants = (node.value for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Constant))
        texts += [(path, value) for value in constants if isinstance(value, str)]
    for path in files(("msdump", "sim", "hooks"), NATIVE):
        joined = re.sub(r'"\s*\n\s*"', "", path.read_text(encoding="utf-8"))
        texts += [(path, line) for line in joined.splitlines() if not line.lstrip().startswith("//")]
    for path in files(("configs", "examples"), ("*.yaml", "*.json")):
        texts.append((path, path.read_text(encoding="utf-8")))
    return texts


def test_every_page_that_the_product_names_exists(source_texts):
    documents = [
        (path, path.read_text("utf-8")) for path in (*REPOSITORY.glob("README*.md"), *files(["docs"], ["*.md"]))
    ]
    named = {
        (path.name, name)
        for path, text in source_texts + documents
        for name in re.findall(r"msdump manual ([a-z][\w-]*(?:\.[a-z]+)*)", text)
    }
    assert named
    assert {(file, name) for file, name in named if name not in {page.name for page in pages()}} == set()


def test_no_message_names_a_file_that_an_installed_user_lacks(source_texts):
    assert [(path.name, text) for path, text in source_texts if re.search(r"\bdocs/\S+\.md", text)] == []


def test_list_has_each_page_once_with_its_title():
    rows = [line.split(None, 2) for line in CliRunner().invoke(manual, []).stdout.splitlines()[1:]]
    titles = {name: title for name, _, title in rows}
    assert len(titles) == len(rows) == len(files(["docs"], ["*.md"]))
    assert titles["architecture"] == "Architecture"


@pytest.mark.parametrize("name", ["checks", "Checks", "checks.md", "../reference/checks.md#severity"])
def test_piped_page_is_the_markdown_file(name):
    (file,) = files(["docs"], ["checks.md"])
    assert CliRunner().invoke(manual, [name]).stdout == file.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "hint"), [("chekcs", "Similar pages: checks"), ("session", "session-files"), ("../../README", "list all")]
)
def test_unknown_page_is_refused_with_similar_names(name, hint):
    with pytest.raises(MsdumpError, match=f"has no page .*{hint}"):
        find_page(name)


def test_page_names_are_completed():
    items = ShellComplete(manual, {}, "manual", "").get_completions([], "archi")
    assert [(item.value, item.help) for item in items] == [("architecture", "Architecture")]


def test_terminal_gets_a_formatted_page_whose_links_are_commands():
    page = next(page for page in pages() if re.search(r"\]\(checks\.md", page.text()))
    ours, theirs = pty.openpty()
    environment = os.environ | {"PAGER": "cat", "NO_COLOR": "1", "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen([*MSDUMP, "manual", page.name], stdin=theirs, stdout=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, pytest.raises(OSError, match="Input/output error"):  # noqa: PT012
            while True:
                shown += terminal.read(1 << 16)
    assert process.returncode == 0
    text = shown.decode()
    assert text.splitlines()[0].strip() == page.title().replace("`", "")
    assert "(msdump manual" in " ".join(text.split())
    assert "checks.md" not in text
    assert "\x1b" not in text


def test_no_summary_is_cut_off_in_the_list_of_commands():
    listing = CliRunner().invoke(_msdump, ["--help"], terminal_width=78).stdout.partition("Commands:")[2]
    assert "manual" in listing
    assert "..." not in listing
