"""A capture may be cut short, corrupt or from a stranger. Reading it gives its data or one clear line."""

import copy
import json
import os
import shutil
import subprocess
import sys

import pytest

import msdump
from msdump import _format as fmt
from msdump._kernel.elf import DEVICE_MACHINE
from msdump._store.blobs import Blobs
from support.captures import damage_blob, packed_blobs

SCRIPT = """
    device = Device()
    device.launch("scale", floats([1, 2, 3, 4]), floats([0] * 4), Payload(struct.pack("<2i", 4, 3)))
    ok(device.sync())
"""
SIGNATURE = """
    kernels:
      scale:
        args:
          - {name: x, dtype: float32, shape: [2, 2], access: in}
          - {name: z, dtype: float32, shape: [4], access: out}
          - {name: tiling, dtype: int32, role: tiling}
"""
LINES, INDEX, PROCESS = (f"processes/0/{name}" for name in (fmt.LAUNCHES_FILE, fmt.INDEX_FILE, fmt.PROCESS_FILE))


@pytest.fixture(scope="module")
def intact(shared_work):
    return shared_work.capture(SCRIPT, config=SIGNATURE).path


@pytest.fixture
def folder(intact, work):
    return shutil.copytree(intact, work.folder / "copy")


def record_of(folder):
    return json.loads((folder / LINES).read_text())


def write_record(folder, record):
    line = json.dumps(record).encode()
    (folder / LINES).write_bytes(line + b"\n")
    (folder / INDEX).write_bytes(fmt.INDEX_ENTRY.pack(0, len(line), 0, 0))


def file_in(folder, name):
    if name == "pack index":
        return next(folder.glob("blobs/*.idx"))
    return packed_blobs(folder)[first_blob(folder)][0] if name == "blob" else folder / name


def first_blob(folder):
    return record_of(folder)["dump"]["regions"][0]["before"]["blobs"][0]


def read_everything(folder, config=None):
    launches = msdump.Capture(folder, config).launches
    return [(launch.tiling, [(arg.before(), arg.after()) for arg in launch.args]) for launch in launches]


def complaint(folder):
    with pytest.raises(msdump.MsdumpError) as caught:
        read_everything(folder)
    (line,) = str(caught.value).splitlines()
    return line


@pytest.mark.parametrize("name", [fmt.MANIFEST, PROCESS, LINES, "blob"])
def test_a_truncated_file_is_named(folder, name):
    path = file_in(folder, name)
    os.truncate(path, path.stat().st_size // 2)
    assert f"{path} is damaged" in complaint(folder)


@pytest.mark.parametrize("name", [fmt.MANIFEST, PROCESS, LINES, "blob"])
def test_a_missing_file_is_named(folder, name):
    path = file_in(folder, name)
    path.unlink()
    assert path.name in complaint(folder)


def test_a_launch_that_was_being_written_is_left_out(folder):
    for name in (LINES, INDEX):
        data = (folder / name).read_bytes()
        (folder / name).write_bytes(data + data[:10])
    (launch,) = msdump.Capture(folder).launches
    assert launch.args[1].after().tolist() == [3, 6, 9, 12]


def test_an_index_that_shrinks_after_opening_is_named(folder):
    shutil.copytree(folder / "processes" / "0", folder / "processes" / "1")
    capture = msdump.Capture(folder)
    os.truncate(folder / INDEX, 0)
    for read in (lambda: capture.launch("0:0"), lambda: list(capture.launches)):
        with pytest.raises(msdump.MsdumpError, match=fmt.INDEX_FILE):
            read()


def test_one_flipped_bit_in_a_blob_is_one_line_on_the_command_line(folder, work):
    path = file_in(folder, "blob")
    damage_blob(folder, first_blob(folder))
    work.msdump("show", folder, 0, status=2)
    (line,) = work.stderr.splitlines()
    assert f"{path} is damaged" in line


def test_a_newer_version_asks_for_an_upgrade(folder):
    (folder / fmt.MANIFEST).write_text(json.dumps({"format": fmt.FORMAT_NAME, "version": 99, "new": []}))
    message = complaint(folder)
    assert "version 99" in message
    assert "upgrade msdump" in message


@pytest.mark.parametrize("name", [fmt.MANIFEST, PROCESS, LINES, INDEX, "blob", "pack index", "blobs", "processes/0"])
def test_a_link_out_of_the_folder_is_not_followed(folder, name):
    path = file_in(folder, name)
    path.symlink_to(path.rename(folder.parent / "outside"))
    assert "not a plain file inside the capture" in complaint(folder)


@pytest.mark.parametrize("name", [fmt.MANIFEST, LINES, "blob", "pack index"])
def test_a_pipe_is_not_opened(folder, name):
    path = file_in(folder, name)
    path.unlink()
    os.mkfifo(path)
    assert "not a plain file" in complaint(folder)


def test_a_blob_name_cannot_be_a_path(folder):
    record = record_of(folder)
    record["dump"]["regions"][0]["before"]["blobs"] = ["../../outside"]
    write_record(folder, record)
    assert "is damaged" in complaint(folder)


def with_one_value_changed(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        child = node[key]
        inner = with_one_value_changed(child) if isinstance(child, dict | list) else ()
        for value in (None, 0, -1, 1 << 62, "", "x", [], [0, 1 << 62, 1 << 62], *inner):
            changed = copy.copy(node)
            changed[key] = value
            yield changed


@pytest.mark.parametrize("typed_afterwards", [False, True])
def test_no_wrong_value_in_a_record_gives_another_exception(folder, work, typed_afterwards):
    config = work.write("types.yaml", SIGNATURE) if typed_afterwards else None
    messages = []
    for record in with_one_value_changed(record_of(folder)):
        write_record(folder, record)
        try:
            read_everything(folder, config)
        except msdump.MsdumpError as error:
            messages.append(str(error))
    assert len(messages) > 100
    assert not [message for message in messages if "\n" in message]


def test_device_code_on_the_sim_engine_names_the_alternatives(folder, work):
    record, blobs = record_of(folder), Blobs(folder)
    image = bytearray(blobs.read_all(fmt.Content(**record["dump"]["binary"]["image"])))
    image[18:20] = DEVICE_MACHINE.to_bytes(2, "little")
    record["dump"]["binary"]["image"]["blobs"] = blobs.put_content(bytes(image)).blobs
    write_record(folder, record)
    with pytest.raises(msdump.MsdumpError, match=r"device code.*--source.*--model"):
        msdump.replay(msdump.Capture(folder).launches[0], engine="sim", trust=True)


@pytest.mark.parametrize(
    "code",
    [
        "import msdump; print(msdump.Capture(sys.argv[2]).launches[0].args[1].after().tolist())",
        "from msdump._cli import main; main()",
    ],
    ids=["api", "show"],
)
def test_reading_needs_no_frida(intact, code):
    # None in sys.modules makes every import of the name fail.
    command = [sys.executable, "-c", f"import sys; sys.modules['frida'] = None; {code}", "show", intact, "0"]
    assert "12" in subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
