"""The tutorials, and the examples in the reference, work as their pages say."""

import pytest

from support.manual_pages import blocks_of, follow
from support.workspace import REPOSITORY

# For each page, the exit statuses of its commands that show a fault.
PAGES = {
    "tutorials/asc-file.md": [1, 1],
    "tutorials/no-host.md": [1],
    "tutorials/pytorch-nan.md": [1],
    "tutorials/vllm-crash.md": [1, 1, 1, 1],
    "reference/debugging.md": [],
    "reference/diff.md": [1],
}


@pytest.mark.parametrize("page", PAGES)
def test_commands_give_the_output_that_the_page_shows(work, page):
    sessions = blocks_of(f"docs/{page}", "console")
    assert sessions
    assert follow(work, *sessions) == PAGES[page]


def test_cases_on_the_page_are_those_of_the_example():
    shown = blocks_of("docs/tutorials/no-host.md", "python")[0]
    assert (REPOSITORY / "examples/try/cases.py").read_text().endswith(shown)


def test_every_english_tutorial_is_run():
    tutorials = {f"tutorials/{path.name}" for path in REPOSITORY.glob("docs/tutorials/*.md")}
    assert {page for page in tutorials if not page.endswith(".zh.md")} <= PAGES.keys()
