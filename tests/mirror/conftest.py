import pytest

from support.steps import build_vector_kernels


@pytest.fixture(scope="session")
def echo_kernels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("echo_kernels")
    build_vector_kernels(folder)
    return folder
