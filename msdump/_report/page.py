"""Puts content, scripts and styles into one file that can reach no network."""

import base64
import hashlib
from functools import cache
from pathlib import Path

import jinja2

from msdump import __version__
from msdump._errors import MsdumpError
from msdump._report.content import Content
from msdump._store.files import write_whole

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = (
    *("common.js", "theme.js", "names.js", "launches.js", "search.js", "sorter.js", "chart.js", "timeline.js"),
    *("list.js", "tables.js", "maps.js", "tensors.js", "pipes.js", "launch.js", "main.js"),
)
_STYLES = ("theme.css", "page.css", "notices.css", "charts.css", "lists.css", "launch.css")
_SIGNATURE = b'<meta name="generator" content="msdump '


def check_destination(path: Path) -> None:
    """Only an earlier report is replaced."""
    if not path.parent.is_dir():
        raise MsdumpError(f"there is no folder {path.parent}. Create it, or choose another -o")
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(512)
        if not head or _SIGNATURE in head:
            return
    if path.exists():
        raise MsdumpError(f"{path} exists and is not a report. Remove it, or choose another -o")


def write_page(path: Path, title: str, content: Content) -> int:
    """Returns the file's size."""
    script = "\n".join(map(_asset, _SCRIPTS))
    style = "\n".join(map(_asset, _STYLES))
    html = _template().render(
        title=title,
        version=__version__,
        content=content,
        script=script,
        style=style,
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )
    # A path need not be valid UTF-8.
    data = html.encode(errors="backslashreplace")
    try:
        write_whole(path, data)
    except OSError as error:
        raise MsdumpError(f"cannot write {path}: {error.strerror}. Choose another -o") from error
    return len(data)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.from_string(_asset("report.html.j2"))


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
