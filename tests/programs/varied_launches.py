"""Launches of few kinds whose pointers, memory, views, size records and lists keep changing. Takes a seed."""

import ctypes
import os
import random
import struct
import sys
from array import array

import acl
from target import OUT, Device, Payload, call, fetch, malloc, ok, words

FLOAT, HALF = 0, 1
chance = random.Random(sys.argv[1])
device = Device()
device.binary = fetch("aclrtBinaryLoadFromFile", bytearray(b"varied.o\0"), 0, OUT)
pool = fetch("aclrtMallocAlign32", OUT, 1 << 16, 0)
tensors, freed, alive, indexes = [malloc(256), malloc(512)], [], [], []
system = []
has_simt = "950" in os.environ["MSDUMP_SIM_SOC"]


def scalar():
    return chance.choice([0, chance.randrange(1, 9), chance.randrange(1 << 33)])


def pointer():
    return chance.choice([*tensors, tensors[0] + 256, tensors[1] + 64, pool + 512 * chance.randrange(120)])


def some_word():
    return chance.choice([scalar(), scalar(), pointer(), *freed[-1:], *system])


def descriptor():
    return words(24, 1 | 1 << 32, chance.choice([2, 4]), chance.choice([0, pointer(), pointer()]))


def describe(address, count, stride):
    shape, dtype = array("q", [count]), chance.choice([FLOAT, FLOAT, HALF])
    values = (shape, 1, dtype, array("q", [stride]), 0, 2, shape, 1, address)
    alive.append(call("aclCreateTensor", *values, library="libnnopbase.so"))


def size_record(*record):
    index = array("Q", [0])
    address = call("AdumpGetDFXInfoAddrForDynamic", len(record), index, library="libascend_dump.so")
    ctypes.memmove(address, words(*record), 8 * len(record))
    indexes.append(bytes(index))


def operator(kernel):
    x, z, count = pointer(), pointer(), chance.choice([4, 16, 24])
    for address in (x, z):
        if chance.random() < 0.7:
            describe(address, count, 2 if kernel == "Strided_b_0" and chance.random() < 0.05 else 1)
    if chance.random() < 0.8 or not indexes:
        size_record(4 * count, 4 * count, 0, 1, count, 1, count)
    index = chance.choice([indexes[-1]] * 8 + [bytes(8), chance.choice(indexes)])
    launch = chance.choice([device.launch_host, device.launch])
    launch(kernel, x, z, 0, Payload(struct.pack("<ii", count, 1) + index), blocks=chance.randrange(1, 4))
    while alive and chance.random() < 0.8:
        call("aclDestroyTensor", alive.pop(), library="libnnopbase.so")


def plain():
    args = chance.choice(
        [
            (pointer(), some_word()),
            (some_word(), some_word(), some_word()),
            (tensors[0], Payload(words(some_word(), 3))),
            (Payload(descriptor()), Payload(words(scalar()))),
        ]
    )
    chance.choice([device.launch_host, device.launch])("plain", *args, blocks=chance.randrange(1, 4))


def declared():
    kernel = chance.choice(["sized", "tiled"])
    count = struct.pack("<i", chance.choice([1, 8, 100, 1000]))
    device.launch(kernel, pointer(), count if kernel == "sized" else Payload(count + bytes(4)))


def simt():
    block, pairs = bytearray(words(pointer(), some_word(), 0, some_word())), array("I", [16, 24])
    shape = (1 | chance.randrange(1, 3) << 32, 1, 32 | 1 << 32, 1)
    rest = (256, device.stream, 0, block, len(block), pairs, 1)
    fetch("aclrtLaunchSIMTKernelWithHostArgs", device.function("plain"), *shape, *rest)


def move_a_tensor():
    ok(device.sync())
    freed.append(tensors[1])
    tensors[1] = malloc(chance.choice([128, 320]))
    plain()
    ok(acl.rt.free(freed[-1]))


for step in range(2000):
    if step == 500 and not has_simt:
        system.append(fetch("aclrtGetHardwareSyncAddr", OUT))
    if (which := chance.randrange(40)) < 16:
        operator(chance.choice(["Typed_a_0", "Strided_b_0", "plain"]))
    else:
        (plain if which < 30 else declared if which < 36 else simt if which < 39 and has_simt else move_a_tensor)()
ok(device.sync())
