"""`ls` must start quickly. Times vary between machines, so this checks the imports that decide them."""

import re

import pytest

SLOW_TO_IMPORT = {"elftools", "frida", "google", "jinja2", "ml_dtypes", "numpy", "rich", "yaml"}


@pytest.mark.parametrize("mode", ["dump", "trace"])
def test_ls_imports_no_large_library(work, mode):
    work.capture('for _ in range(3): Device().launch("nothing", floats([1]))', "--profile", "--mode", mode)
    assert work.msdump("ls", "capture", cold=True, env={"PYTHONPROFILEIMPORTTIME": "1"}).count("nothing") == 3
    imported = set(re.findall(r"^import time:.*\| +(\w+)", work.stderr, re.MULTILINE))
    assert "msgspec" in imported
    assert imported & SLOW_TO_IMPORT == set()
