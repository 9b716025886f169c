import os

import pytest

from msdump._build.compiler import compile_kernel
from support.framework import Framework
from support.steps import build_vector_kernels
from support.warm import warm_starts
from support.workspace import KERNELS, Workspace

pytest_plugins = ["support.scheduling"]

# Otherwise each of the many processes that import NumPy starts threads that spin for a while.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def private_user_folders(tmp_path_factory):
    """Keep the list of trusted kernels and the cache of builds out of the real home folder."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    # The workers of one run share the cache, which has locks of its own.
    own = tmp_path_factory.getbasetemp()
    cache = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache"
    cache.mkdir(exist_ok=True)
    os.environ["XDG_CACHE_HOME"] = str(cache)


@pytest.fixture(scope="session", autouse=True)
def warm_processes():
    with warm_starts():
        yield


@pytest.fixture(scope="session")
def toolbox(tmp_path_factory):
    path = tmp_path_factory.mktemp("toolbox") / "toolbox.o"
    compile_kernel(KERNELS / "toolbox.cpp", path)
    return path


@pytest.fixture(scope="session")
def cube_steps_kernel(tmp_path_factory):
    path = tmp_path_factory.mktemp("cube") / "cube_steps.o"
    compile_kernel(KERNELS / "cube_steps.cpp", path)
    return path


@pytest.fixture(scope="session")
def echo_kernels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("echo_kernels")
    build_vector_kernels(folder)
    return folder


@pytest.fixture(scope="session")
def framework(tmp_path_factory):
    return Framework(tmp_path_factory.mktemp("framework"))


@pytest.fixture
def work(tmp_path, toolbox):
    return Workspace(tmp_path, toolbox)


@pytest.fixture(scope="module")
def shared_work(tmp_path_factory, toolbox):
    """For a capture that several tests of one module read."""
    return Workspace(tmp_path_factory.mktemp("shared"), toolbox)
