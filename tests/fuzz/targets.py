"""Each target damages a seed in the current folder, and says whether it was still taken. It raises on a bug."""

import json
import os
import shutil
import struct
import zlib
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

import msgspec
from click.testing import CliRunner
from fuzz.mutations import mutated_bytes, mutated_json, mutated_text, mutated_value
from fuzz.seeds import VARIANT

import msdump
from msdump import _format as fmt
from msdump._cli import _msdump
from msdump._store import pack_index
from msdump._store.blobs import Blobs
from support.captures import VERSION_1, VERSION_2, read_lines, read_table, with_table, write_lines
from support.runtime import OUT, Acl
from support.vendor_dumps import FAULT

CAPTURE = Path("capture")
_RECORD_FILES = [CAPTURE / "processes/0" / name for name in (fmt.LAUNCHES_FILE, fmt.INDEX_FILE)]
_READERS = (
    *("ls capture", "ls capture -r --json", "ls capture --sort time", "stats capture --by shape"),
    *("show capture 0:0", "show capture 0:3 --json", "diff capture INTACT", "report capture -o out"),
    *(f"export capture --to {to} -o out" for to in ("npy", "capture", "perfetto", "msprof", "reproducer", "opc")),
    "config init capture",
)


def run(command):
    words = [str(VERSION_1) if word == "INTACT" else word for word in command.split()]
    try:
        result = CliRunner().invoke(_msdump, words, catch_exceptions=False)
        if result.exit_code == 0 and words[0] == "import":
            assert run("check out").exit_code == 0, "an import wrote a damaged capture"
    finally:
        shutil.rmtree("out", ignore_errors=True)
        Path("out").unlink(missing_ok=True)
    assert "Usage:" not in result.stderr or "--sort" in words, result.stderr
    assert "out of memory" not in result.stderr, command
    _, is_refused, message = result.stderr.partition("msdump: error: ")
    assert not is_refused or (result.exit_code, message.count("\nmsdump: ") + 1) == (2, message.count("\n")), message
    return result


@contextmanager
def restored(*paths):
    with ExitStack() as undo:
        for path in paths:
            undo.callback(path.write_bytes, path.read_bytes())
        yield


@contextmanager
def damaged(name, mutate, rng):
    with restored(path := Path(name)):
        path.write_bytes(mutate(path.read_bytes(), rng))
        yield


def one_file(name, mutate, command, rng):
    with damaged(name, mutate, rng):
        return run(command).exit_code == 0


def _contents(launch):
    tensors = [array.tobytes() for arg in launch.args for array in (arg.before(), arg.after()) if array is not None]
    return launch._stored.record, tensors, launch.tiling and launch.tiling.raw


def _good_launches():
    found = json.loads(run("check capture --json").stdout or '{"good": {}}')
    return [f"{process}:{n}" for process, spans in found["good"].items() for a, b in spans for n in range(a, b + 1)]


def capture_files(rng):
    """Whatever can still be read is what was written, and whatever `check` calls good can be read."""
    path = rng.choice(_RECORD_FILES * 4 + sorted(path for path in CAPTURE.rglob("*") if path.is_file()))
    with damaged(path, mutated_json if path.suffix == ".json" else mutated_bytes, rng):
        good = _good_launches()
        for original in msdump.Capture(VERSION_1).launches:
            try:
                assert _contents(msdump.Capture(CAPTURE).launch(original.id)) == _contents(original), "wrong data"
            except msdump.MsdumpError:
                assert original.id not in good
        run(rng.choice(_READERS))
    return len(good) == 8


@contextmanager
def _version_2():
    aside = CAPTURE.rename("version-1")
    try:
        shutil.copytree(VERSION_2, CAPTURE)
        yield
    finally:
        shutil.rmtree(CAPTURE)
        aside.rename(CAPTURE)


def version_2_files(rng):
    """As `capture_files`, and kernel times are right too. `check` calls it intact only if all of it can be read."""
    with _version_2():
        files = sorted(path for path in CAPTURE.rglob("*") if path.is_file())
        path = rng.choice(files + sorted(CAPTURE.glob("blobs/*")) * 3)
        mutate = mutated_json if path.suffix == ".json" and rng.random() < 0.5 else mutated_bytes
        with damaged(path, mutate, rng):
            good, is_intact = _good_launches(), run("check capture").exit_code == 0
            for original in msdump.Capture(VERSION_2).launches:
                try:
                    launch = msdump.Capture(CAPTURE).launch(original.id)
                    assert (launch._stored.process, _contents(launch)) == (
                        original._stored.process,
                        _contents(original),
                    )
                except msdump.MsdumpError:
                    assert original.id not in good
                    assert not is_intact
                    continue
                with suppress(*[msdump.MsdumpError] * (not is_intact)):
                    assert launch._stored.timing == original._stored.timing or not (
                        launch._stored.timing or is_intact
                    ), "a wrong time"
            run(rng.choice(_READERS))
    return is_intact


def pack_entries(rng):
    """With matching checksums."""
    with _version_2():
        (index,) = CAPTURE.glob("blobs/*.idx")
        data = index.read_bytes()
        slot = rng.choice(pack_index.used_entries(data))
        value = rng.choice((0, 1, rng.randrange(1024), fmt.CHUNK_BYTES, (1 << 32) - 1))
        entry = pack_index.decode(slot)._replace(**{rng.choice(("pack", "offset", "size")): value})
        index.write_bytes(data.replace(slot, entry.encode()))
        good = _good_launches()
        for launch in good:
            assert _contents(msdump.Capture(CAPTURE).launch(launch)) == _contents(
                msdump.Capture(VERSION_2).launch(launch)
            )
        run(rng.choice(_READERS))
    return len(good) == 8


def deflated_line(rng):
    with _version_2():
        records = read_lines(CAPTURE)
        if rng.random() < 0.3:
            records[1] = mutated_value(records[1], rng)
        else:
            deflate = zlib.compressobj(wbits=-15, zdict=_RECORD_FILES[0].read_bytes().splitlines()[0])
            line = msgspec.json.encode(read_lines(VERSION_1)[1])
            data = deflate.compress(mutated_json(line, rng)) + deflate.flush()
            records[1]["data"] = msgspec.to_builtins(mutated_bytes(data, rng) if rng.random() < 0.5 else data)
        # The index takes its time from here.
        if isinstance(records[1], dict):
            records[1]["time_ns"] = read_lines(VERSION_1)[1]["time_ns"]
        return _with_records(records, rng)


def _with_evidence(line):
    """The seed's row has no view and no size record."""
    table = read_table(line)
    row = table[0][0]
    row[3] = row[2][:8] + struct.pack("<QIIHHHHQQ", 16, 7220, 2, 0, 1, 1, 1, 4, 4)
    row[4] = struct.pack("<QII6q", 0, 6, 0, 16, 16, 1, 4, 1, 4)
    return table


def rows(rng):
    with _version_2():
        records = read_lines(CAPTURE)
        table = _with_evidence(records[3])
        if (choice := rng.random()) < 0.5:
            part = rng.randrange(2, 5)
            table[0][0][part] = mutated_bytes(table[0][0][part], rng)
        elif choice < 0.8:
            # MessagePack has no form for some of the odd values.
            with suppress(OverflowError, UnicodeError):
                table = msgspec.msgpack.encode(mutated_value(table, rng))
        elif choice < 0.9:
            table = mutated_bytes(msgspec.msgpack.encode(table), rng)
        records[3] = with_table(records[3], table)
        if choice >= 0.9:
            records[3] = mutated_value(records[3], rng)
        return _with_records(records, rng)


def template(rng):
    with _version_2():
        records = read_lines(CAPTURE)
        tensor = {"role": "input", "dtype": "float32", "size": 16, "shape": [4], "element_bits": 32}
        slots = [tensor, {"role": "output", "form": "list"}, {"role": "tiling", "size": 16}]
        records[2]["template"] = mutated_value(records[2]["template"] | {"slots": slots, "tiling_slot": 16}, rng)
        records[3] = with_table(records[3], _with_evidence(records[3]))
        return _with_records(records, rng)


def _with_records(records, rng):
    with restored(*_RECORD_FILES):
        write_lines(CAPTURE, records)
        good = _good_launches()
        for launch in good[:4]:
            _contents(msdump.Capture(CAPTURE).launch(launch))
        for command in rng.sample(_READERS, 2):
            run(command)
    return len(good) == 8


def capture_records(rng):
    """With matching checksums, and the fields that the seed lacks."""
    records = read_lines(CAPTURE)
    records[0] |= {"attributes": [{"id": 1, "value": 1}], "tiling_key": 1, "error": 507015, "notes": ["note"]}
    records[0]["args"][2] |= {"tiling_size": 8, "members": [dict(records[0]["args"][0])]}
    records[2]["args"][0]["before"] = {"hash": "0", "min": 1.0, "max": 4.0, "mean": 2.5, "nan_count": 0}
    number = rng.choice((0, 0, 0, 1, 2, 3))
    records[number] = mutated_value(records[number], rng)
    return _with_records(records, rng)


def tiling_layout(rng):
    records = read_lines(CAPTURE)
    blobs = Blobs(CAPTURE)
    records[0]["tiling_layout"] = msgspec.to_builtins(
        blobs.put_content(mutated_json(Path("layout.json").read_bytes(), rng))
    )
    try:
        return _with_records(records, rng)
    finally:
        shutil.rmtree(CAPTURE / fmt.BLOBS)
        shutil.copytree(VERSION_1 / fmt.BLOBS, CAPTURE / fmt.BLOBS)


def npy(rng):
    with damaged("array.npy", mutated_text, rng):
        # The value is read before the binary turns out to be device code.
        run("replay capture 0:0 --set x=array.npy")
        return run("import case -o out --expect y=array.npy").exit_code == 0


@cache
def _runtime():
    acl = Acl()
    assert acl.SetDevice(0) == 0
    return acl


def simulated_load(name, mutate, rng):
    acl = _runtime()
    with damaged(name, mutate, rng):
        status, binary = acl.attempt("BinaryLoadFromFile", os.fsencode("k.o"), None, OUT)
    if status == 0:
        status, function = acl.attempt("BinaryGetFunction", binary, f"{VARIANT}_1".encode(), OUT)
        if status == 0:
            acl.attempt("KernelArgsGetHandleMemSize", function, OUT)
        assert acl.BinaryUnLoad(binary) == 0
    acl.messages()
    return status == 0


TARGETS = {
    "capture files": capture_files,
    "version 2 files": version_2_files,
    "pack entries": pack_entries,
    "deflated line": deflated_line,
    "rows": rows,
    "template": template,
    "capture records": capture_records,
    "tiling layout": tiling_layout,
    "kernel object": partial(one_file, "k.o", mutated_bytes, "kernel k.o"),
    "host binary": partial(one_file, "host.o", mutated_bytes, "kernel host.o --json"),
    "sidecar": partial(one_file, "k.json", mutated_json, "kernel k.json"),
    "parameter file": partial(one_file, "build_param.json", mutated_json, "kernel build_param.json"),
    "op-info json": partial(one_file, "ops.json", mutated_json, "kernel ops.json --json"),
    "op-info ini": partial(one_file, "ops.ini", mutated_text, "kernel ops.ini"),
    "session file": partial(one_file, "session.yaml", mutated_text, "show capture 0:0 -c session.yaml"),
    "npy": npy,
    "kernel dump": partial(one_file, "dump/kernel_config.bin", mutated_json, "import dump -o out"),
    "imported binary": partial(one_file, "dump/aicore_binary.o", mutated_bytes, "import dump -o out"),
    "test case": partial(one_file, "case/case.json", mutated_json, "import case/case.json -o out"),
    "export manifest": partial(one_file, "exported/launch.json", mutated_json, "import exported -o out"),
    "exception dump": partial(one_file, FAULT, mutated_bytes, "import extra-info -o out --block-dim 1"),
    "simulated runtime, ELF": partial(simulated_load, "k.o", mutated_bytes),
    "simulated runtime, JSON": partial(simulated_load, "k.json", mutated_json),
}
