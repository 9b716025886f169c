import json
import shutil
import struct

import numpy as np
import pytest
from click.testing import CliRunner

from msdump import _format as fmt
from msdump._cli import _msdump
from msdump._store.fingerprints import fingerprint_of
from msdump._store.writer import CaptureWriter

# PLANT chooses the difference. With none, "again" differs only in what must not count.
PROGRAM = """
plant = os.environ["PLANT"]
junk = b"\\x11" if plant == "base" else b"\\xd7"
if plant == "binary":
    with open(os.environ["TOOLBOX"], "rb") as old, open("other.o", "wb") as new:
        new.write(old.read() + bytes(8))
    os.environ["TOOLBOX"] = "other.o"
device = Device()
if plant != "base":
    malloc(12345)
x, y = floats([1.1, 2.2, 3.3, 4.4]), upload(array("f", [5, 6, 7, 8]).tobytes() + junk * 48)
z, scaled = upload(junk * 64), upload(junk * 16)
device.launch("add", x, y, z, 4)
if plant == "sequence":
    device.launch("double_in_place", z, 4)
tiling = struct.pack("<3i", 4, 5 if plant == "tiling" else 3, 0)
device.launch_host("scale", z, scaled, Payload(tiling + junk * 4))
if plant == "input":
    ok(device.sync())
    write(x + 8, array("f", [3.31]))
device.launch("add", x, scaled, upload(junk * 16), 3 if plant == "scalar" else 4)
device.launch("double_in_place", x, 4, attributes=[{"id": 7, "value": 9}] * (plant == "launch"))
device.launch("store_low_bits", malloc(64) + (8 if plant == "output" else 0))
device.launch("double_through", upload(words(2, upload(words(0, floats([1, 2]))))))
device.launch_host("mark_ends", floats([1]), struct.pack("<q", 4), struct.pack("<i", 1) + junk * 4)
ok(device.sync())
"""
SIGNATURES = """
kernels:
  add:
    args:
      - {name: x, dtype: float32, shape: [count], access: in}
      - {name: y, dtype: float32, shape: [count], access: in}
      - {name: z, dtype: float32, shape: [count], access: out}
      - {name: count, dtype: int64}
  scale:
    tiling: {header: tiling.h}
    args:
      - {name: x, dtype: float32, shape: [4], access: in}
      - {name: z, dtype: float32, shape: [4], access: out}
  double_in_place:
    args:
      - {name: x, dtype: float32, shape: [4], access: inout}
"""


def run_diff(*arguments):
    return CliRunner().invoke(_msdump, ["diff", *map(str, arguments)], catch_exceptions=False)


def diff(*arguments, status=1):
    result = run_diff(*arguments, "--json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def brief(difference):
    return difference["a"], difference["b"], difference["cause"]


@pytest.fixture(scope="module")
def signatures(shared_work):
    shared_work.write("tiling.h", "struct Tiling { int count; int factor; int spare; };")
    return shared_work.write("signatures.yaml", SIGNATURES)


@pytest.fixture(scope="module")
def run(shared_work, signatures):
    def captured(plant, stats=False):
        folder = shared_work.folder / f"{plant}-{stats}"
        if not folder.exists():
            config = SIGNATURES + "dump: {store: stats}" if stats else None
            shared_work.capture(PROGRAM, env={"PLANT": plant}, config=config).path.rename(folder)
        return folder

    return captured


def test_addresses_stale_bytes_and_uninitialised_outputs_are_no_difference(run, signatures):
    for options in ((), ("-c", signatures)):
        report = diff(run("base"), run("again"), *options, status=0)
        assert (report["first"], report["pairs"]) == (None, 7)
    assert "No difference in 7 launches\nIgnored in " in run_diff(run("base"), run("again")).output


@pytest.mark.parametrize(
    ("cause", "number"), [("binary", 0), ("sequence", 1), ("tiling", 1), ("scalar", 2), ("launch", 3), ("output", 4)]
)
def test_planted_difference(run, cause, number):
    for pair in ((run("again"), run(cause)), (run(cause), run("again"))):
        assert brief(diff(*pair)["first"]) == (f"0:{number}", f"0:{number}", cause)


def test_tiling_is_compared_by_field(run, signatures):
    first = diff(run("base"), run("tiling"), "-c", signatures)["first"]
    assert (first["fields"], first["message"]) == (["factor"], "factor is 3 in A, 5 in B")


def test_input_that_the_host_wrote(run):
    first = diff(run("base"), run("input"))["first"]
    assert (*brief(first), first["arg"], first["writer"]) == ("0:2", "0:2", "input", 0, {"a": None, "b": None})


def test_input_names_its_writer_after_an_inserted_launch(run):
    _, then = diff(run("again"), run("sequence"))["differences"]
    assert brief(then) == ("0:1", "0:2", "input")
    assert [then["writer"][side]["launch"] for side in "ab"] == ["0:0", "0:1"]


@pytest.mark.parametrize(("a_stats", "b_stats"), [(False, False), (True, True), (False, True), (True, False)])
def test_tolerances_and_fingerprints(run, signatures, a_stats, b_stats):
    pair = (run("again", a_stats), run("input", b_stats), "-c", signatures)
    for options in ((), ("--rtol", 1e-5), ("--atol", 1e-4)):
        assert brief(diff(*pair, *options)["first"]) == ("0:2", "0:2", "input")
    for options in (("--rtol", 0.01), ("--atol", 0.1)):
        assert diff(*pair, *options, status=0)["first"] is None


def test_fingerprints_agree_with_the_tensors_of_another_run(run):
    assert diff(run("base"), run("again", stats=True), status=0)["pairs"] == 7


def tensor(before, after=None, **facts):
    before, after = (np.array(values, "f4").tobytes() for values in (before, before if after is None else after))
    return before, after, {"size_source": "signature", "dtype": "float32", **facts}


def launch(kernel="k", *tensors, value=0, stream=1, tiling=None, store="tensors", **facts):
    return kernel, tensors, value, stream, tiling, store, facts


@pytest.fixture
def write(tmp_path):
    """Writes a capture from {rank: launches}, for what a real program cannot be made to do cheaply."""

    def record(blobs, number, kernel, tensors, value, stream, tiling, store, facts):
        args, regions = [fmt.ArgRecord("value", 0, 8, 0, 8, "launch", dtype="int64")], []
        for index, (before, after, known) in enumerate(tensors, 1):
            args.append(fmt.ArgRecord("pointer", 0, 8, index << 32, len(before), **known))
            regions.append(fmt.Region(index << 32, blobs.put_content(before), blobs.put_content(after)))
            if store == "stats":
                args[-1].before, args[-1].after = (fingerprint_of([data], "float32") for data in (before, after))
        if tiling:
            args.append(fmt.ArgRecord("placeholder", 0, 8, 8, len(tiling), "launch", role="tiling", tiling_size=16))
            args[-1].members = [fmt.ArgRecord("pointer", 8, 8, struct.unpack_from("<Q", tiling, 8)[0], 0, "allocation")]
        facts = {"block_dim": 1, "time_ns": number, **facts}
        facts |= {"dump": fmt.Dump(regions)} if store == "tensors" else {"reason": "it was not selected"}
        block = fmt.ArgBlock(struct.pack("<q", value) + (tiling or b""), [], delimited=True)
        return fmt.LaunchRecord(
            number, kernel, "api", thread=1, device=0, stream=stream, block=block, args=args, **facts
        )

    def capture(ranks):
        writer = CaptureWriter(tmp_path / str(len(list(tmp_path.iterdir()))), "refuse")
        for rank, launches in ranks.items() if isinstance(ranks, dict) else [(None, ranks)]:
            process = writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1, rank=rank))
            process.append([record(writer.blobs, number, *each) for number, each in enumerate(launches)])
        return writer.root

    return capture


def test_ranks_and_streams_pair_whatever_their_order_and_handles(write):
    def job(first, second, last=2):
        return [launch(value=1, stream=first), launch(value=2, stream=second), launch(value=last, stream=second)]

    swapped = [launch(value=2, stream=7), launch(value=2, stream=7), launch(value=1, stream=8)]
    a = write({0: job(1, 2), 1: job(1, 2, last=3)})
    assert diff(a, write({1: job(5, 6, last=3), 0: swapped}), status=0)["pairs"] == 6
    (only,) = diff(a, write({1: job(5, 6, last=4), 0: swapped}))["differences"]
    assert (*brief(only), only["rank"]) == ("1:2", "0:2", "scalar", 1)
    assert brief(diff(a, write({0: swapped}))["first"]) == ("1:0", None, "sequence")


def test_first_is_the_earliest_of_any_stream(write):
    a, b = (write([launch("p"), launch("q", stream=2, value=n), launch("p", value=n)]) for n in (1, 2))
    assert [each["a"] for each in diff(a, b)["differences"]] == ["0:1", "0:2"]


@pytest.mark.parametrize(
    ("ours", "theirs", "first", "unmatched"),
    [
        ("abcabc", "acbcabc", ("0:1", "0:1"), (0, 1)),
        ("abcdef", "abxyef", ("0:2", "0:2"), (2, 2)),
        ("abcdefg", "adexfg", ("0:1", "0:1"), (2, 1)),
        ("ab", "abc", (None, "0:2"), (0, 1)),
    ],
)
def test_alignment(write, ours, theirs, first, unmatched):
    report = diff(*(write(list(map(launch, names))) for names in (ours, theirs)))
    assert list(map(brief, report["differences"])) == [(*first, "sequence")]
    assert tuple(report["unmatched"].values()) == unmatched


def test_inserted_launch_of_the_same_kernel(write):
    report = diff(*(write([launch(value=n) for n in values]) for values in ([1, 2, 3], [1, 9, 2, 3])))
    assert list(map(brief, report["differences"])) == [("0:1", "0:1", "sequence")]


OPERATOR = f"Add_{'0' * 32}"


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        (launch(block_dim=2), launch(), "launch"),
        (launch(f"{OPERATOR}_1", tiling_key=1), launch(f"{OPERATOR}_2", tiling_key=2), "tiling"),
        (launch(tiling=struct.pack("<3Q", 1, 50, 7)), launch(tiling=struct.pack("<3Q", 1, 60, 8)), None),
        (launch(tiling=struct.pack("<3Q", 1, 50, 7)), launch(tiling=struct.pack("<3Q", 2, 50, 7)), "tiling"),
        (launch(error=507015), launch(), "output"),
    ],
)
def test_host_side(write, ours, theirs, cause):
    first = diff(write([ours]), write([theirs]), status=int(bool(cause)))["first"]
    assert (first and first["cause"]) == cause


@pytest.mark.parametrize(
    ("ours", "theirs", "facts", "cause"),
    [
        (([1], [2]), ([3], [4]), {"role": "workspace"}, None),
        (([1, 1], [5, 1]), ([2, 2], [5, 2]), {"access": "out"}, None),
        (([1, 1], [5, 1]), ([2, 2], [5, 2]), {}, None),
        (([1, 1], [5, 5]), ([2, 2], [5, 2]), {"access": "out"}, "output"),
        (([1, 1, 1], [5, 5, 5]), ([2, 2, 2], [5, 5, 6]), {}, "output"),
        (([1, 1], [2, 2]), ([1, 3], [2, 6]), {}, "input"),
        (([1, 1], [2, 2]), ([1.0000001, 1], [2.0000002, 2]), {"dtype": None}, "input"),
        (([1],), ([2],), {"access": "in"}, "input"),
        (([1],), ([1, 1],), {}, "input"),
        (([1],), ([1, 2],), {"size_source": "allocation"}, None),
        (([np.nan], [np.nan]), ([np.nan], [np.nan]), {"access": "inout"}, None),
    ],
)
def test_which_bytes_count(write, ours, theirs, facts, cause):
    a, b = (write([launch("k", tensor(*values, **facts))]) for values in (ours, theirs))
    first = diff(a, b, status=int(bool(cause)))["first"]
    assert (first and first["cause"]) == cause


@pytest.mark.parametrize("store", ["tensors", "stats"])
def test_no_tolerance_hides_a_nan(write, store):
    a, b = (write([launch("k", tensor([0, 0], [1, last]), store=store)]) for last in (1, np.nan))
    assert diff(a, b, "--atol", 1e9)["first"]["cause"] == "output"


def test_traced_launches_cannot_tell_but_their_scalars_can(write):
    dumped, traced = (write([launch("k", tensor([1]), store=store)]) for store in ("tensors", "nothing"))
    (gap,) = diff(dumped, traced, status=2)["not_compared"]
    assert gap == {"reason": "tensors are missing from B: it was not selected", "a": "0:0", "b": "0:0", "count": 1}
    assert diff(traced, write([launch("k", tensor([1]), value=1)]))["first"]["cause"] == "scalar"
    assert diff(write([]), write([]), status=2)["first"] is None


def test_equal_hashes_need_no_reading(write):
    a, b = (write([launch("k", tensor([1], [2]))]) for _ in "ab")
    shutil.rmtree(a / "blobs")
    assert diff(a, b, status=0)["pairs"] == 1


def test_bad_input(write, tmp_path):
    a = write([launch()])
    for arguments, message in (((a, a, "--rtol", "nan"), "0 or more"), ((a, tmp_path / "none"), "is not a folder")):
        result = run_diff(*arguments)
        assert result.exit_code == 2
        assert message in result.stderr
