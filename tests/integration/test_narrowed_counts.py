"""A count that the kernel's own code cuts is reported at that line, and a cut that no call gets is not."""

import pytest

import msdump
from msdump._build import device_build
from msdump._build.compiler import compile_kernel
from msdump._build.unit import Edit
from support.workspace import KERNELS

SOURCE = KERNELS / "narrowed_counts.cpp"
# In the order of the kernel's `form`.
FORMS = (
    *("static_cast", "parentheses", "functional", "variable", "braces", "field"),
    *("list", "reference", "initialiser", "member", "argument", "result"),
)
SCRIPT = """
    device = Device()
    handle = device.handle("narrowed_counts", floats([0] * 8), 99)
    ok(acl.rt.launch_kernel_with_config(device.function("narrowed_counts"), 1, device.stream, [], handle, 0))
    ok(device.sync())
"""


@pytest.fixture(scope="module")
def launch(shared_work):
    binary = shared_work.folder / "narrowed_counts.o"
    compile_kernel(SOURCE, binary)
    return shared_work.capture(SCRIPT, env={"TOOLBOX": str(binary)}).launches[0]


def cuts_in(result):
    assert result.verdict != "failed"
    return [finding for finding in result.findings if finding.kind == "narrowed"]


def test_hashes_unpacked_words_and_guarded_counts_are_not_reported(launch):
    assert cuts_in(msdump.replay(launch)) == []


@pytest.mark.parametrize("form", FORMS)
def test_cut_is_reported_at_its_line(launch, form):
    (cut,) = cuts_in(msdump.replay(launch, changes={1: FORMS.index(form)}))
    assert SOURCE.read_text().splitlines()[cut.line - 1].endswith(f"// {form}")
    before = "65580 is narrowed to 16" if form in ("field", "list", "reference") else "300 is narrowed to 8"
    assert f"{before} bits and wraps to 44, which is the " in cut.message


def test_source_builds_without_marks_that_do_not_compile(work, monkeypatch):
    monkeypatch.setattr(device_build, "conversion_edits", lambda *_: [Edit(0, 0, "not C++")])
    assert compile_kernel(work.kernel_source("plain.cpp", "plain() {}"), work.folder / "plain.o") == ["plain"]
