"""Help and usage errors are sentences, not Click's formulas."""

import re

import pytest

from msdump._cli import _COMMANDS
from support.report_pages import command


@pytest.mark.parametrize("name", [*_COMMANDS, "sim cc"])
def test_help_has_no_formula_for_a_range(name):
    result = command(*name.split(), "--help")
    assert result.exit_code == 0
    assert not re.search(r"x[<>]", result.output)


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("repaly capture", "No such command 'repaly'. Did you mean 'replay'?"),
        ("zzz", "No such command 'zzz'."),
        ("ls capture -n 0", "0 is too small. The minimum is 1."),
        ("replay capture --jobs 257", "257 is too large. The maximum is 256."),
        ("run --mode flight --hang-seconds 0 -- true", "--hang-seconds takes a number above 0, and up to 1000000"),
    ],
)
def test_a_usage_error_says_what_is_allowed(line, error):
    result = command(*line.split())
    assert result.exit_code == 2
    assert result.stderr.endswith(f"{error}\n")
