"""Replay takes --cce-auto-sync from the kernel's build, and says what turned it off."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import msdump
from msdump._build.auto_sync import turned_off_by
from msdump._paths import sim_home
from msdump._sources.auto_sync import auto_sync_of
from msdump._sources.wrappers import auto_sync_of_installed
from support.workspace import KERNELS

SOURCE = KERNELS / "needs_auto_sync.cpp"
SCRIPT = """
    device = Device()
    handle = device.handle("needs_auto_sync", floats([0] * 8))
    ok(acl.rt.launch_kernel_with_config(device.function("needs_auto_sync"), 1, device.stream, [], handle, 0))
    ok(device.sync())
"""
HOST = "math/my_op/op_host/CMakeLists.txt"
TOP = "math/my_op/CMakeLists.txt"
CONFIG = "scripts/kernel/binary_config/ascendc_config.json"
OFF = "--cce-auto-sync=off"


def config(*values, chip="ascend910b"):
    return json.dumps([{"name": "MyOp", "compute_units": [chip], "auto_sync": value} for value in values])


@pytest.fixture(scope="module")
def launch(shared_work):
    shared_work.msdump("sim", "cc", SOURCE, "-o", "off.o", OFF)
    return shared_work.capture(SCRIPT, env={"TOOLBOX": str(shared_work.folder / "off.o")}).launches[0]


def races(launch, **how):
    """What each race blames for the lack of synchronisation, by the call that it is in."""
    found = (each.message for each in msdump.replay(launch, **how).findings if each.kind == "pipe-race")
    return {message.split(": ")[1]: message.partition("would order them, but ")[2] for message in found}


def test_object_keeps_the_option_and_the_user_overrules_it(launch, shared_work):
    blamed = {"Adds": f"the option {OFF} in the object's build turns it off", "DataCopy": ""}
    assert races(launch) == races(launch, binary=shared_work.folder / "off.o") == blamed
    assert races(launch, auto_sync=True) == {"DataCopy": ""}


def test_source_follows_its_build_file_or_else_the_captured_object(launch, work):
    source = work.write("op/op_kernel/needs_auto_sync.cpp", SOURCE.read_text())
    assert "captured object's build" in races(launch, source=source)["Adds"]
    build = work.write("op/op_host/CMakeLists.txt", f"add_ops_compile_options(OP_NAME NeedsAutoSync OPTIONS {OFF})")
    assert races(launch, source=source) == {"Adds": f"{build} turns it off", "DataCopy": ""}
    build.write_text("add_ops_compile_options(ALL OPTIONS --cce-auto-sync=on)")
    assert races(launch, source=source) == {"DataCopy": ""}


@pytest.mark.parametrize(
    ("file", "text", "is_on"),
    [
        (HOST, f"add_ops_compile_options(\n  OP_NAME MyOp\n  OPTIONS -Wall\n    {OFF}\n)", False),
        (HOST, "add_ops_compile_options(OP_NAME MyOp OPTIONS --cce-auto-sync=on)", True),
        (HOST, f"# add_ops_compile_options(OP_NAME MyOp OPTIONS {OFF})", None),
        (HOST, f"#[[\nadd_ops_compile_options(OP_NAME MyOp OPTIONS {OFF})\n]]", None),
        (HOST, f"add_ops_compile_options(OP_NAME Other OPTIONS {OFF})", None),
        (HOST, f"add_ops_compile_options(OP_NAME MyOp COMPUTE_UNIT Ascend950 OPTIONS {OFF})", None),
        ("math/my_op/op_kernel/CMakeLists.txt", f"npu_op_kernel_options(kernels ALL OPTIONS {OFF})", False),
        (TOP, "add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false)", None),
        (TOP, "add_kernel_sources(COMPUTE_UNITS ascend950 ascend910b AUTO_SYNC false)", False),
        (TOP, "add_kernel_sources(AUTO_SYNC FALSE)", False),
        (CONFIG, config(False), False),
        (CONFIG, config(False, chip="ascend950"), None),
        (CONFIG, config({"ascend910b": False, "ascend950": True}), False),
        (CONFIG, config(False, True), True),
        (CONFIG, '[7, {"name": "MyOp", "compute_units": 7, "auto_sync": false}]', None),
        (CONFIG, "[{", None),
    ],
)
def test_build_files_of_an_operator(work, file, text, is_on):
    path = work.write(file, text)
    for operator, entry in (("MyOp", None), (None, "my_op")):
        setting = auto_sync_of(work.folder / "math/my_op/op_kernel/kernel.cpp", operator, entry, "ascend910b")
        assert (setting and (setting.is_on, setting.origin)) == (None if is_on is None else (is_on, path))


@pytest.mark.parametrize(
    ("text", "is_off"),
    [
        (f"ascendc_library(a STATIC add.cpp)\nascendc_compile_options(a PRIVATE {OFF})", True),
        (f"set(FILES ${{HERE}}/add.cpp)\nascendc_library(a ${{FILES}})\nascendc_compile_options(a {OFF})", True),
        (f"add_executable(a add.cpp)\ntarget_compile_options(a PRIVATE $<$<COMPILE_LANGUAGE:ASC>:{OFF}>)", True),
        (f"ascendc_library(a add.cpp)\nascendc_library(b sub.cpp)\nascendc_compile_options(b {OFF})", False),
        (f"ascendc_library(a add.cpp)\nascendc_library(b add.cpp)\nascendc_compile_options(b {OFF})", False),
    ],
)
def test_build_file_of_a_direct_launch(work, text, is_off):
    work.write("CMakeLists.txt", text)
    setting = auto_sync_of(work.folder / "add.cpp", None, "add", "ascend910b")
    assert bool(setting and not setting.is_on) == is_off


def test_wrapper_in_an_installed_package(work):
    source = work.write("impl/ascendc/my_op/my_op.cpp", "")
    text = f"def my_op():\n  origin_func_name = 'my_op'\n  custom_compile_options = {{'ascend910b': ['{OFF}']}},\n"
    wrapper = work.write("impl/dynamic/my_op.py", text)
    setting = auto_sync_of_installed(source, "ascend910b")
    assert (setting.is_on, setting.origin) == (False, wrapper)
    assert auto_sync_of_installed(source, "ascend950") is None


@pytest.mark.skipif(shutil.which("cmake") is None, reason="cmake is not installed")
def test_cmake_passes_the_option_on(work):
    project = f"""
        cmake_minimum_required(VERSION 3.18)
        project(kernels NONE)
        include("{sim_home()}/tikcpp/ascendc_kernel_cmake/ascendc.cmake")
        ascendc_fatbin_library(without "{SOURCE}")
        ascendc_compile_options(without PRIVATE -Wall {OFF})
        ascendc_fatbin_library(with "{SOURCE}")
        ascendc_compile_options(with PRIVATE --cce-auto-sync)
    """
    work.write("CMakeLists.txt", project)
    command = f"-DMSDUMP_COMMAND={Path(sys.executable).with_name('msdump')}"
    for arguments in (("-S", ".", "-B", "build", command), ("--build", "build")):
        subprocess.run(["cmake", *arguments], cwd=work.folder, check=True, capture_output=True)
    assert OFF in turned_off_by((work.folder / "build/fatbin/without/without.o").read_bytes())
    assert turned_off_by((work.folder / "build/fatbin/with/with.o").read_bytes()) is None
