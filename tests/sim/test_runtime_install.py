"""The installed folder: its libraries, their layers, its headers and its acl module."""

import ctypes
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

from msdump._paths import sim_home
from support.runtime import Acl
from support.steps import PROGRAMS


@pytest.fixture(scope="module")
def moved_home(tmp_path_factory):
    return shutil.copytree(sim_home(), tmp_path_factory.mktemp("moved") / "sim home")


def run_in(home, *command):
    script = 'source "$0/set_env.sh" && exec "$@"'
    return subprocess.run(["bash", "-c", script, home, *command], capture_output=True, text=True)


def exports(library):
    with (sim_home() / "lib64" / library).open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        return {s.name: s["st_size"] for s in symbols if s.name and s["st_shndx"] != "SHN_UNDEF"}


def declared(*headers):
    text = "".join((sim_home() / "include" / header).read_text() for header in headers)
    return set(re.findall(r"\b((?:acl|rt)\w+)\(", text))


def test_each_layer_exports_what_its_headers_declare_and_no_more():
    acl_calls = declared("acl/acl.h", "acl/acl_base.h", "acl/acl_rt.h")
    rt_calls = declared(*(sim_home() / "include" / "runtime").glob("*.h"))
    assert set(exports("libruntime.so")) == {f"{name}Impl" for name in acl_calls} | rt_calls
    for front in ("libacl_rt.so", "libascendcl.so"):
        sizes = exports(front)
        assert set(sizes) == acl_calls
        # A jump, and at most a landing pad for branch protection.
        assert max(size for name, size in sizes.items() if name.startswith("aclrt")) <= 10


@pytest.mark.parametrize(("language", "library"), [("c", "acl_rt"), ("c++", "ascendcl")])
def test_a_program_builds_and_runs_against_a_moved_folder(moved_home, probes, tmp_path, language, library):
    program = tmp_path / "client"
    flags = ["-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{moved_home}/include", f"-L{moved_home}/lib64"]
    subprocess.run(
        ["g++", "-x", language, PROGRAMS / "sim_client.c", *flags, f"-l{library}", "-o", program], check=True
    )
    result = run_in(moved_home, program, probes)
    assert result.stdout == "Ascend910B1 stored 7\n20 20 28 40 16\nreleased\n", result.stderr


def test_the_acl_module_needs_only_the_standard_library(moved_home, probes):
    result = run_in(moved_home, sys.executable, "-S", PROGRAMS / "acl_module_tour.py", probes)
    assert (result.stdout, result.stderr) == ("toured\n", "")


def test_the_acl_module_takes_numpy_values(moved_home):
    script = """if True:
        import acl, numpy as np
        acl.rt.set_device(0)
        sent, received = np.arange(5.0), np.zeros(5)
        size = np.int64(sent.nbytes)
        address, _ = acl.rt.malloc(size, 0)
        acl.rt.memcpy(address, size, acl.util.numpy_to_ptr(sent), size, 1)
        acl.rt.memcpy(acl.util.numpy_to_ptr(received), size, address, size, 2)
        print(received.sum())
        acl.util.numpy_to_ptr(sent[::2])
    """
    result = run_in(moved_home, sys.executable, "-c", script)
    assert result.stdout == "10.0\n"
    assert "not contiguous" in result.stderr


def test_the_acl_module_has_notifies_and_virtual_memory(moved_home):
    script = """if True:
        from acl import rt
        rt.set_device(0)
        size = 2 << 20
        place = {"handleType": 0, "allocationType": 0, "memAttr": 4, "location": {"id": 0, "type": 1}, "reserve": 0}
        (address, _), (handle, _) = rt.reserve_mem_address(size, 0, 0, 0), rt.malloc_physical(size, place, 0)
        print(rt.map_mem(address, size, 0, handle, 0), rt.memset(address, size, 1, size), rt.unmap_mem(address))
        print(rt.memset(address, size, 1, size), rt.free_physical(handle), rt.release_mem_address(address))
        notify, _ = rt.create_notify(0)
        print(rt.record_notify(notify, 0), rt.wait_and_reset_notify(notify, 0, 0), rt.destroy_notify(notify))
        on_device_9 = {"numAttrs": 1, "attrs": [{"attr": 2, "value": {"deviceId": 9}}]}
        print(rt.malloc_with_cfg(8, 0, on_device_9)[1], rt.malloc_for_task_scheduler(8, 0, {})[1])
    """
    result = run_in(moved_home, sys.executable, "-c", script)
    assert result.stdout == "0 0 0\n107000 0 0\n0 0 0\n107001 0\n", result.stderr


def test_a_missing_device_program_is_named(probes, tmp_path):
    home = shutil.copytree(sim_home(), tmp_path / "sim", ignore=shutil.ignore_patterns("bin"))
    result = run_in(home, sys.executable, PROGRAMS / "acl_module_tour.py", probes)
    assert re.search(r"cannot start \S+/msdump-sim-device: No such file", result.stderr)


def test_float16_conversions_agree_with_numpy():
    library = Acl().library
    to_float, to_half = library.aclFloat16ToFloat, library.aclFloatToFloat16
    to_float.restype, to_half.restype, to_half.argtypes = ctypes.c_float, ctypes.c_uint16, [ctypes.c_float]
    floats = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
    np.testing.assert_array_equal([to_float(bits) for bits in range(1 << 16)], floats)
    finite = floats[:0x7C00]
    ties = (finite[:-1] + finite[1:]) / 2
    values = np.concatenate([finite, -ties, np.nextafter(ties, 0), np.float32([65519.9, 65520, np.inf, np.nan])])
    with np.errstate(over="ignore"):
        expected = values.astype(np.float16).view(np.uint16)
    np.testing.assert_array_equal([to_half(value) for value in values.tolist()], expected)
