import pytest

from support.probes import Device
from support.steps import PROGRAMS, compile_kernel


@pytest.fixture(scope="session")
def probes(tmp_path_factory):
    source = (PROGRAMS / "probe_kernels.cpp").read_text()
    return compile_kernel(source, tmp_path_factory.mktemp("probes") / "probes.o")


@pytest.fixture
def device(probes):
    device = Device(probes)
    device.GetLastError(0)
    device.messages()
    yield device
    device.BinaryUnLoad(device.binary)
    for device_id in range(8):
        device.ResetDeviceForce(device_id)
