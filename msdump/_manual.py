"""Finds the pages of the manual, which are Markdown files that are installed with msdump."""

import difflib
from dataclasses import dataclass
from pathlib import Path

import msdump
from msdump._errors import MsdumpError

_SECTION_ORDER = ("tutorials", "reference", "internals")


@dataclass(frozen=True)
class Page:
    path: Path
    # The folder under docs/ that holds the page, or "" for a page at the top.
    section: str

    @property
    def name(self) -> str:
        return self.path.stem

    def text(self) -> str:
        return self.path.read_text(encoding="utf-8")

    def title(self) -> str:
        return next((line[2:].strip() for line in self.text().splitlines() if line.startswith("# ")), self.name)


def _manual_folder() -> Path:
    # In a checkout the pages themselves are read, because an installed copy would not show later edits.
    checkout = Path(msdump.__file__).parent.parent
    candidates = [checkout / "docs"] if (checkout / "pyproject.toml").is_file() else []
    candidates += [Path(folder, "_native", "docs") for folder in msdump.__path__]
    for folder in candidates:
        if folder.is_dir():
            return folder
    raise MsdumpError("this installation of msdump has no manual. Install msdump again")


def pages() -> list[Page]:
    """Returns every page, in the order in which a new user would read the sections."""
    folder = _manual_folder()
    found = [Page(path, "/".join(path.relative_to(folder).parts[:-1])) for path in folder.rglob("*.md")]
    ranks = {section: rank for rank, section in enumerate(_SECTION_ORDER)}
    return sorted(found, key=lambda page: (ranks.get(page.section, len(ranks)), page.section, page.name))


def find_page(name: str) -> Page:
    """Also accepts the name as a link spells it, such as `../reference/checks.md#severity`."""
    wanted = name.partition("#")[0].rpartition("/")[2].lower().removesuffix(".md")
    by_name = {page.name.lower(): page for page in pages()}
    if wanted in by_name:
        return by_name[wanted]
    similar = difflib.get_close_matches(wanted, by_name)
    similar += [key for key, page in by_name.items() if wanted and wanted in f"{key} {page.title().lower()}"]
    names = [by_name[key].name for key in dict.fromkeys(similar)][:5]
    hint = f" Similar pages: {', '.join(names)}." if names else ""
    raise MsdumpError(f"the manual has no page {name!r}.{hint} Run `msdump manual` to list all pages")
