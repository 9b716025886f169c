import re

from msdump._acl.calls_page import page
from support.workspace import REPOSITORY


def test_calls_page_is_the_call_table():
    assert (REPOSITORY / "docs/reference/calls.md").read_text() == page()


def test_format_page_reads_a_tensor_without_msdump(work, monkeypatch):
    work.capture('Device().launch("nothing", upload(b"0123456789") + 4)')
    (example,) = re.findall(
        r"```python\n(.*?)```", (REPOSITORY / "docs/reference/capture-format.md").read_text(), re.DOTALL
    )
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
