"""Input past a documented limit is refused under a cap on memory and CPU time that expanding it would break."""

import json
import os
import shutil
import struct
import zlib

import msgspec
import numpy as np
import pytest

from msdump import _format as fmt
from msdump._kernel.elf import DEVICE_MACHINE
from msdump._store.blobs import Blobs
from msdump._store.pack_index import Entry
from support.capped import run_capped
from support.captures import VERSION_1, VERSION_2, read_lines, write_lines

# One process serves all cases, since starting costs more than any of them.
RUNNER = """
import json, sys
from click.testing import CliRunner
from msdump._cli import _msdump
for command in json.loads(sys.argv[1]):
    result = CliRunner().invoke(_msdump, command, catch_exceptions=False)
    print(json.dumps([result.exit_code, result.output if command[0] == "check" else result.stderr]), flush=True)
"""
CASES = {}


def case(cause, status=2):
    """The function writes its input at the path that it is given, and returns the command."""

    def register(write):
        CASES[write.__name__] = write, cause, status
        return write

    return register


def session(path, text):
    path.write_text(text)
    return ["ls", VERSION_1, "-c", path]


def sparse(path, size, head=b""):
    path.write_bytes(head)
    os.truncate(path, size)
    return path


def changed_capture(path, change):
    records = read_lines(shutil.copytree(VERSION_1, path))
    records[0] = change(records[0]) or records[0]
    write_lines(path, records)
    return ["show", path, "0:0"]


def with_layout(path, layout):
    def change(record):
        record["tiling_layout"] = msgspec.to_builtins(Blobs(path).put_content(json.dumps(layout).encode()))

    return changed_capture(path, change)


def elf(path, body, sections):
    """Each section is a name's offset, a type, an offset, a size and an entry size. The first holds all names."""
    table = b"".join(struct.pack("<II16xQQ16xQ", *section) for section in sections)
    fields = (1, DEVICE_MACHINE, 1, 64 + len(body), 64, 64, len(sections))
    path.write_bytes(b"\x7fELF\2\1\1" + struct.pack("<9xHHI16xQ4xH4xHH2x", *fields) + body + table)
    return ["kernel", path]


@case("aliases expand to over 200000 values")
def yaml_merges_that_double(path):
    levels = "".join(f"  k{n + 1}: &k{n + 1} {{<<: [*k{n}, *k{n}]}}\n" for n in range(30))
    return session(path, "kernels:\n  k0: &k0 {}\n" + levels)


@case("aliases expand to over 16 MiB")
def yaml_aliases_of_long_text(path):
    return session(path, f"command: [&a {'x' * 20_000}{', *a' * 1000}]")


@case("at most 4096 arguments")
def yaml_very_many_arguments(path):
    return session(path, f"kernels: {{k: {{args: [&a {{}}{', *a' * 4096}]}}}}")


@case("deeper than 32 levels")
def yaml_nesting(path):
    return session(path, "[" * 100_000)


@case("out of range")
def yaml_escape_past_unicode(path):
    return session(path, 'output: "\\UFFFFFFFF"')


@case("larger than 1 MiB")
def yaml_size(path):
    return ["ls", VERSION_1, "-c", sparse(path, 1 << 36)]


@case("deeper than the limit of 16 levels")
def members_past_the_limit(path):
    def change(record):
        arg = record["args"][0]
        for _ in range(17):
            arg["members"] = [dict(arg)]
            (arg,) = arg["members"]

    return changed_capture(path, change)


@case("nests too deeply")
def members_past_the_stack(path):
    return changed_capture(path, lambda _: b'{"args":[' + b'{"members":[' * 200_000)


@case("length <= 32")
def shape_of_many_dimensions(path):
    return changed_capture(path, lambda record: record["args"][0].update(shape=[1] * 33))


@case("do not fill the shape")
def shape_of_absurd_size(path):
    return changed_capture(path, lambda record: record["args"][2].update(dtype="int8", shape=[1 << 62] * 32))


@case("does not fit in 64 bits")
def size_of_absurd_length(path):
    return changed_capture(path, lambda record: record["args"][0].update(data_size=10**400))


@case("limit of 256 GiB")
def one_blob_named_for_a_terabyte(path):
    def change(record):
        content = record["dump"]["regions"][0]["before"]
        content.update(size=1 << 40, blobs=content["blobs"] * (1 << 17))

    return changed_capture(path, change)


@case("limit of 64 MiB")
def line_of_absurd_length(path):
    folder = shutil.copytree(VERSION_1, path) / "processes/0"
    sparse(folder / fmt.LAUNCHES_FILE, 1 << 32)
    (folder / fmt.INDEX_FILE).write_bytes(fmt.INDEX_ENTRY.pack(0, (1 << 32) - 1, 0, 0))
    return ["show", path, "0:0"]


@case("it ends before a line that the index lists", status=1)
def index_of_billions(path):
    os.truncate(shutil.copytree(VERSION_1, path) / "processes/0" / fmt.INDEX_FILE, 1 << 38)
    return ["ls", path, "--reverse"]


@case("point to the same bytes", status=1)
def index_that_leads_to_one_long_line(path):
    folder = shutil.copytree(VERSION_1, path) / "processes/0"
    sparse(folder / fmt.LAUNCHES_FILE, 32 << 20)
    # Equal entries would be taken for the rows of one line, which is read once.
    entries = (fmt.INDEX_ENTRY.pack(0, 32 << 20, checksum, 0) for checksum in range(1, 10_000))
    (folder / fmt.INDEX_FILE).write_bytes(b"".join(entries))
    return ["stats", path]


def with_packs(path):
    return next(shutil.copytree(VERSION_2, path).glob("blobs/*.idx"))


@case("an entry does not match its checksum", status=1)
def pack_index_of_billions(path):
    index = with_packs(path)
    sparse(index.with_name(f"{'0' * 16}.24.idx"), 1 << 36)
    return ["check", path]


@case("point to the same bytes", status=1)
def pack_index_that_leads_to_one_long_blob(path):
    index = with_packs(path)
    sparse(index.with_name(f"{'0' * 16}.0.pack"), fmt.CHUNK_BYTES)
    index.with_name(f"{'0' * 16}.10.idx").write_bytes(Entry(b"x" * 16, 0, 0, fmt.CHUNK_BYTES).encode() * (128 << 10))
    return ["check", path]


@case("more indexes than the limit of 8192")
def very_many_pack_indexes(path):
    index = with_packs(path)
    for writer in range(8192):
        os.link(index, index.with_name(f"{writer:016x}.1.idx"))
    return ["show", path, "0:0"]


@case("cannot be decompressed within the limit of 32 KiB")
def deflated_line_of_absurd_length(path):
    deflate = zlib.compressobj(wbits=-15)
    megabyte = deflate.compress(bytes(1 << 20)) + deflate.flush(zlib.Z_FULL_FLUSH)
    records = read_lines(shutil.copytree(VERSION_2, path))
    write_lines(path, [records[0], msgspec.json.encode(fmt.Deflated(0, megabyte * 2048))])
    return ["show", path, "0:1"]


@case("more than 262144 values")
def layout_of_empty_structs(path):
    empty = {"name": "m", "offset": 0, "type": {"name": "Empty", "size": 0}, "shape": [1 << 40]}
    return with_layout(path, {"name": "T", "size": 8, "members": [empty]})


@case("nest at most 16 deep")
def layout_nesting(path):
    layout = {"name": "T", "size": 8}
    for _ in range(16):
        layout = {"name": "T", "size": 8, "members": [{"name": "m", "offset": 0, "type": layout}]}
    return with_layout(path, layout)


@case("not an array of numbers")
def npy_of_absurd_shape(path):
    with (path := path.with_suffix(".npy")).open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (1 << 40,) * 2})
    return ["replay", VERSION_1, "--set", f"x={path}"]


@case("limit of 2048 MiB")
def elf_size(path):
    return ["kernel", sparse(path, 3 << 30, b"\x7fELF")]


@case("its tables overlap")
def elf_symbols_that_share_one_long_name(path):
    name, symbols = b"x" * 100_000 + b"\0", bytes(24 * 20_000)
    return elf(path, name + symbols, [(len(name) - 1, 3, 64, len(name), 0), (0, 2, 64 + len(name), len(symbols), 24)])


@case("its tables overlap")
def elf_sections_that_share_their_bytes(path):
    body = b".ascend.meta\0".ljust(1 << 20, b"\xff")
    return elf(path, body, [(12, 3, 64, 13, 0), *[(0, 1, 64, len(body), 0)] * 100])


@case("limit of 64 MiB")
def sidecar_size(path):
    return ["kernel", sparse(path, 3 << 29, b"{")]


@case("is damaged")
def sidecar_nesting(path):
    path.write_text('{"kernelName":' + "[" * 200_000)
    return ["kernel", path]


@case("more than 100000 dtypes")
def op_info_table(path):
    names = "".join(f"input{number}.name=x\n" for number in range(10_000))
    path.write_text(f"[Op]\ninput0.dtype={'int8,' * 100_000}\n{names}")
    return ["kernel", path]


@case("limit of 30 GiB")
def imported_buffer_size(path):
    path.write_text(json.dumps({"output_name": "y", "output_size": str(1 << 60)}))
    return ["import", path, "-o", path.with_suffix(".out")]


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    commands = [list(map(str, write(folder / name))) for name, (write, *_) in CASES.items()]
    done = run_capped("-c", RUNNER, json.dumps(commands), cpu_seconds=30)
    shutil.rmtree(folder)
    return dict(zip(CASES, map(json.loads, done.stdout.splitlines()), strict=False)), done


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_within_the_cap(endings, name):
    ended, done = endings
    assert name in ended, f"the runner ended with {done.returncode} in this case or before it: {done.stderr}"
    (status, said), (_, cause, expected_status) = ended[name], CASES[name]
    assert (status, cause in said) == (expected_status, True), said
    assert status == 1 or said.count("\n") == 1
