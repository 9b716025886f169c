"""A simulated device with the kernels of programs/probe_kernels.cpp loaded."""

import struct

from support.runtime import OUT, Acl


class Device(Acl):
    def __init__(self, probes):
        super().__init__()
        assert self.SetDevice(0) == 0
        self.binary = self.load(probes)

    def start(self, kernel, *words, stream=None, blocks=1):
        assert self.launch(self.function(self.binary, kernel), stream, *words, blocks=blocks) == 0, self.messages()

    def zeros(self, count=1):
        return self.upload(bytes(8 * count))

    def words(self, address, count=1):
        return list(struct.unpack(f"<{count}Q", self.read(address, 8 * count)))

    def new_stream(self):
        return self.get("CreateStream", OUT)

    def hold(self, stream=None):
        """Return once a kernel is running on the stream that only `release` ends."""
        return Hold(self, stream)


class Hold:
    def __init__(self, device, stream):
        self.device = device
        self.buffer = device.zeros(2)
        device.start("hold", self.buffer, stream=stream)
        while device.words(self.buffer + 8) == [0]:
            assert device.get("StreamQuery", stream, OUT) == 1, "the kernel ended by itself"
        [self.pid] = device.words(self.buffer + 8)

    def release(self):
        self.device.write(self.buffer, b"\1")
