"""Each package imports only from those above it in the architecture page's table."""

import ast
import re

from support.workspace import REPOSITORY

SOURCE = REPOSITORY / "msdump"
LAYERS = re.findall(r"^\| `(_\w+)` \|", (REPOSITORY / "docs/architecture.md").read_text(), re.MULTILINE)


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("msdump."):
            yield node.module.split(".")[1]


def test_the_table_lists_every_package():
    assert sorted(LAYERS) == sorted(path.parent.name for path in SOURCE.glob("*/__init__.py"))


def test_no_package_imports_from_one_below_it():
    upward = [
        f"{path.relative_to(SOURCE)} imports {other}"
        for position, package in enumerate(LAYERS)
        for path in (SOURCE / package).glob("*.py")
        for other in imported_packages(path)
        if other in LAYERS[position + 1 :]
    ]
    assert upward == []
