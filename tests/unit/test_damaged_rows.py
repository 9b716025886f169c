"""A line of rows, or its template, that is damaged or out of range costs only the launches that need it."""

import json
import shutil
import struct

import pytest
from click.testing import CliRunner

import msdump
from msdump import _format as fmt
from msdump._arguments.allocations import Allocations
from msdump._cli import _msdump
from msdump._store.rows import RowGroup
from msdump._store.writer import CaptureWriter
from support.captures import VERSION_2, flip, read_lines, read_table, with_table, write_lines

DATA, VIEWS, SIZES = 2, 3, 4


def checked(capture):
    result = CliRunner().invoke(_msdump, ["check", str(capture), "--json"], catch_exceptions=False)
    assert result.exit_code == 1
    return json.loads(result.stdout)


def assert_only_the_row_is_lost(tmp_path, records, cause):
    write_lines(capture := shutil.copytree(VERSION_2, tmp_path / "capture"), records)
    ((problem, launches),) = [(each["problem"], each["launches"]) for each in checked(capture)["problems"]]
    assert (cause in problem, launches) == (True, ["0:3"]), problem
    with pytest.raises(msdump.MsdumpError, match=cause):
        msdump.Capture(capture).launch("0:3")


def view(dtype=0, rank=1):
    return struct.pack("<QQIIHHHH", 1 << 40, 16, 1, 2, dtype, 1, rank, 0) + bytes(8 * rank)


@pytest.mark.parametrize(
    ("part", "value", "cause"),
    [
        (0, 3, "does not come before"),
        (0, 0, "launch 0 cannot be repeated by a later launch"),
        (DATA, bytes(8), "does not fit its template"),
        (VIEWS, view()[:-1], "a view is incomplete"),
        (VIEWS, view(dtype=999), "a view has a type"),
        (VIEWS, view(rank=65), "limit of 64 dimensions"),
        (VIEWS, view() * 500, "limit of 16"),
        (SIZES, struct.pack("<QII", 1, 1 << 31, 0), "a size record is incomplete"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_row_must_fit(tmp_path, part, value, cause):
    records = read_lines(VERSION_2)
    table = read_table(records[3])
    table[0][0][part] = value
    assert_only_the_row_is_lost(tmp_path, [*records[:3], with_table(records[3], table)], cause)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _rows, _memories: bytes(3 << 20), "cannot be decompressed within the limit of 2"),
        (lambda rows, memories: [rows * 257, memories], "limit of 256 rows"),
        (lambda rows, _memories: [rows, []], "do not match its rows"),
    ],
)
def test_a_line_of_rows_must_fit(tmp_path, change, cause):
    *records, line = read_lines(VERSION_2)
    assert_only_the_row_is_lost(tmp_path, [*records, with_table(line, change(*read_table(line)))], cause)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"places": [[8, 0, 40]]}, "lies outside it"),
        ({"slots": [{"role": "input", "shape": [-1]}]}, "out of range"),
        ({"signature": [{"dtype": "int3"}]}, "an unknown type"),
        ({"tiling": {"name": "T", "size": -1}}, "its size must be"),
    ],
)
def test_a_template_must_fit(tmp_path, change, cause):
    records = read_lines(VERSION_2)
    records[2]["template"] |= change
    assert_only_the_row_is_lost(tmp_path, records, cause)


@pytest.fixture
def three_lines(tmp_path):
    """A template, and then 200 rows on each line."""
    writer = CaptureWriter(tmp_path, "refuse")
    groups = [RowGroup(first) for first in (1, 201, 401)]
    for group in groups:
        for number in range(group.number, group.number + 200):
            group.add(fmt.Row(0, 1, b"", b"", b""), number, 0)
        group.note_memory(Allocations(), {})
    first = fmt.LaunchRecord(0, "k", "aclrtLaunchKernel", 1, 0, 1, 0, 0, template=fmt.Template(0))
    writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1)).append([first, *groups])
    writer.write_run(fmt.RunRecord("0", "host", ["app"], "trace", 0, 0))
    return tmp_path


def test_a_damaged_line_costs_its_own_rows(three_lines):
    folder = three_lines / "processes/0"
    flip(folder / fmt.LAUNCHES_FILE, list(fmt.INDEX_ENTRY.iter_unpack((folder / fmt.INDEX_FILE).read_bytes()))[201][0])
    assert checked(three_lines)["good"] == {"0": [[0, 200], [401, 600]]}


@pytest.mark.parametrize("offset", [0, 8, 12, 16])
def test_a_damaged_index_entry_costs_one_row(three_lines, offset):
    flip(three_lines / "processes/0" / fmt.INDEX_FILE, 300 * fmt.INDEX_ENTRY.size + offset + (offset == 8))
    assert checked(three_lines)["good"] == {"0": [[0, 299], [301, 600]]}


def test_an_index_that_ends_within_a_line_is_noticed(three_lines):
    index = three_lines / "processes/0" / fmt.INDEX_FILE
    index.write_bytes(index.read_bytes()[: -fmt.INDEX_ENTRY.size])
    assert "is incomplete" in checked(three_lines)["problems"][0]["problem"]
