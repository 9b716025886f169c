"""A kernel is compiled again exactly when something that went into it has changed."""

import os
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from msdump import _cache as cache
from msdump._build.compiler import compile_kernel
from support.direct_kernel import launch


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "msdump" / "kernels"


def test_headers_macros_and_the_compiler_all_count(tmp_path, monkeypatch):
    log, compiler, source = tmp_path / "log", tmp_path / "logging-g++", tmp_path / "k.cpp"
    compiler.write_text(f'#!/bin/sh\necho "$@" >> "{log}"\nexec g++ "$@"\n')
    compiler.chmod(0o700)
    monkeypatch.setenv("CXX", str(compiler))
    source.write_text('#include "value.h"\n__global__ void k(int* x) { *x = VALUE + MORE; }')

    def build(value, more):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        compile_kernel(source, tmp_path / "k.o", defines=[f"MORE={more}"])
        [result] = struct.unpack("i", launch(tmp_path / "k.o", "k", bytes(4)).buffers[0])
        return result, log.read_text().count("-shared")

    assert [build(1, 0), build(1, 0), build(2, 0), build(2, 10), build(1, 0)] == [
        (1, 1),
        (1, 1),
        (2, 2),
        (12, 3),
        (1, 3),
    ]
    monkeypatch.setenv("CXX", f"{compiler} -fwrapv")
    assert build(1, 0) == (1, 4)


def test_parallel_builds_of_one_kernel_compile_once():
    builds = []
    with ThreadPoolExecutor(8) as pool:
        images = list(pool.map(lambda _: cache.cached(["same"], lambda: builds.append(1) or b"image"), range(8)))
    assert images == [b"image"] * 8
    assert builds == [1]


def test_damaged_file_is_built_again(folder):
    cache.cached(["key"], lambda: b"first")
    [file] = folder.glob("*.o")
    file.write_bytes(file.read_bytes()[:-1])
    assert cache.cached(["key"], lambda: b"second") == b"second"


def test_least_recently_used_go_first(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 25000)
    for name in "ab":
        cache.cached([name], lambda: bytes(10000))
    for file in folder.glob("*.o"):
        os.utime(file, (0, 0))
    for name in "ac":
        cache.cached([name], lambda: bytes(10000))
    assert [cache.cached([name], lambda: b"again") for name in "acb"] == [bytes(10000), bytes(10000), b"again"]


def test_unusable_folder_only_costs_time(tmp_path):
    (tmp_path / "cache").touch()
    assert cache.cached(["key"], lambda: b"image") == b"image"
