"""`msdump config init`."""

import pytest
from click.testing import CliRunner

import msdump
from msdump import _format as fmt
from msdump._arguments.signature import find_signature
from msdump._cli import _msdump
from msdump._config.load import load_settings
from msdump._store.writer import CaptureWriter

PROGRAM = """
    device = Device()
    device.launch("nothing", upload(b"abcd"), 0, struct.pack("<i", 5), words(1, 2), Payload(b"1234"))
    device.launch("nothing", upload(b"efghijkl"), upload(b"m"), struct.pack("<i", 6), words(3, 4), Payload(b"12345678"))
"""


def init(*words):
    return CliRunner().invoke(_msdump, ["config", "init", *map(str, words)], catch_exceptions=False)


def write_capture(folder, launches, command=("./app",)):
    """Each launch is a kernel's name and its arguments, which are words."""
    writer = CaptureWriter(folder, "refuse")
    writer.write_run(fmt.RunRecord("0", "host", list(command), "trace", 0, 0))
    records = []
    for number, (kernel, args) in enumerate(launches):
        block = fmt.ArgBlock(bytes(8 * len(args)), [fmt.Param(0, 8 * len(args))])
        records.append(fmt.LaunchRecord(number, kernel, "call", 1, number, 1, 0, 0, block=block, args=args))
    writer.add_process(fmt.ProcessRecord(writer.run_id, "host", 1, simulated=True)).append(records)
    return folder


def word(index, **fields):
    return fmt.ArgRecord("value", 8 * index, 8, 8 * index, 8, "launch", **fields)


@pytest.fixture
def starter(tmp_path):
    def starter(launches, **options):
        assert init(write_capture(tmp_path / "capture", launches, **options), "-o", tmp_path / "s.yaml").exit_code == 0
        return load_settings(tmp_path / "s.yaml")

    return starter


def test_it_runs_unchanged_and_captures_the_same_arguments(work):
    def cut(capture):
        return [[(arg.kind, arg.nbytes, arg.role) for arg in launch.args] for launch in capture.launches]

    traced = work.capture(PROGRAM, "--mode", "trace")
    assert init(traced.path, "-o", work.folder / "starter.yaml").exit_code == 0
    work.msdump("run", "-c", "starter.yaml", "-o", "again")
    assert "warning" not in work.stderr
    again = msdump.Capture(work.folder / "again")
    assert cut(again) == cut(traced)
    assert (again.launches[1].args[1].name, again.launches[1].args[1].before().tobytes()) == ("arg1", b"m")


def test_hostile_names_stay_text(starter, tmp_path):
    names = ["*", "<<", "a: b\ncommand: [rm]", '"#[x]\\', "\x1b[31m\u202e\u2028", "算子", "null", "k" * 2000]
    settings = starter([(name, [word(0, name=name)]) for name in names], command=["sh", *names])
    assert (settings.command, settings.sim) == (("sh", *names), True)
    assert [find_signature(settings.kernels, name).args[0].name for name in names] == names
    assert (tmp_path / "s.yaml").read_text().replace("\n", "").isprintable()


def test_only_what_every_launch_agrees_on_is_kept(starter):
    first = [word(0, name="n", dtype="int64"), word(1, dtype="int64"), word(2)]
    settings = starter([("k", first), ("k", [first[0], word(1, dtype="float64")])])
    assert [(arg.name, arg.dtype) for arg in settings.kernels["k"].args] == [("n", "int64"), ("arg1", None)]


def test_a_signature_that_would_not_load_is_commented_out(starter, tmp_path):
    assert starter([("k", [word(0, name="x"), word(1, name="x")])]).kernels["k"].args == ()
    assert "do not fit" in (tmp_path / "s.yaml").read_text()


def test_an_operators_name_does_not_hide_its_variant(starter):
    variant = f"Add_{'0' * 32}_1"
    settings = starter([("Add", [word(0)]), (variant, [word(0), word(1)])])
    assert len(find_signature(settings.kernels, variant).args) == 2


def test_too_many_kernels_are_counted(starter, tmp_path, monkeypatch):
    monkeypatch.setattr("msdump._starter._MAX_SIGNATURE_BYTES", 150)
    assert list(starter([(name, [word(0)]) for name in ("a", "b", "b", "c")]).kernels) == ["b"]
    assert "cannot hold them: 2 kernels" in (tmp_path / "s.yaml").read_text()


def test_the_program_is_found_from_another_folder(starter, tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    assert starter([]).command == (str(tmp_path / "project" / "app"),)


def test_a_file_is_replaced_only_on_request(tmp_path):
    capture, path = write_capture(tmp_path / "capture", []), tmp_path / "mine.yaml"
    path.write_text("mine")
    assert "--overwrite" in init(capture, "-o", path).stderr
    assert path.read_text() == "mine"
    init(capture, "-o", path, "--overwrite")
    assert "command: [" in path.read_text()
