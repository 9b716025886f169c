"""Lists and prints the pages of the manual."""

import re
import shutil
import sys

import click
from click.shell_completion import CompletionItem

from msdump._cli.terminal import print_table, wants_plain_text
from msdump._errors import MsdumpError
from msdump._manual import find_page, pages

_MAX_WIDTH = 120
# Code is matched first, so that `x[0](y)` in an example is not taken for a link.
_CODE_OR_LINK = re.compile(
    r"```.*?```|`[^`\n]*`|(?P<picture>!?)\[(?P<text>[^\[\]]*)\]\((?P<target>[^()\s]*)\)", re.DOTALL
)
_PAGE_TARGET = re.compile(r"(?:[\w.-]+/)*(?P<name>[\w.-]+)\.md(?:#.*)?")


def _complete_page(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
    try:
        return [CompletionItem(page.name, help=page.title()) for page in pages() if page.name.startswith(incomplete)]
    except MsdumpError:
        return []


@click.command()
@click.argument("name", metavar="[PAGE]", required=False, shell_complete=_complete_page)
def manual(name: str | None) -> None:
    """Read the manual. Without PAGE, list its pages.

    On a terminal, the page is formatted and shown in your pager ($PAGER, or less). In a pipe or a file, the page is
    printed as Markdown text.
    """
    if name is None:
        print_table(("PAGE", "SECTION", "TITLE"), [(page.name, page.section or None, page.title()) for page in pages()])
        return
    text = find_page(name).text()
    if sys.stdout.isatty():
        click.echo_via_pager(_rendered(text), color=not wants_plain_text())
    else:
        click.echo(text, nl=False)


def _rendered(text: str) -> str:
    from rich.console import Console
    from rich.markdown import Markdown

    names = {page.name for page in pages()}
    width = min(shutil.get_terminal_size().columns, _MAX_WIDTH)
    console = Console(width=width, force_terminal=True, color_system=None if wants_plain_text() else "standard")
    with console.capture() as output:
        without_links = _CODE_OR_LINK.sub(lambda match: _as_text(match, names), text)
        console.print(Markdown(without_links, hyperlinks=False, code_theme="ansi_dark"))
    return output.get()


def _as_text(match: re.Match[str], page_names: set[str]) -> str:
    """A terminal cannot open a relative link, so a link to a page becomes the command that prints the page."""
    if match["target"] is None or "://" in match["target"]:
        return match[0]
    if match["picture"]:
        return f"(Picture: {match['text']})"
    page = _PAGE_TARGET.fullmatch(match["target"])
    return f"{match['text']} (`msdump manual {page['name']}`)" if page and page["name"] in page_names else match["text"]
