"""Short ways to fill a handle's mirror, and to get the context of its launch."""

import copy
from pathlib import Path

import msdump
from msdump._arguments.allocations import Allocations
from msdump._arguments.evidence import Evidence, Observer
from msdump._format import LaunchRecord, ProcessRecord
from msdump._mirror.args_handle import HandleMirror, Layout
from msdump._store.blobs import Blobs
from msdump._store.launch import StoredLaunch

VECTOR, MIX, AI_CPU = Layout(), Layout(ffts_slot=True), Layout(packed=True)
SLOT = None
# Where the program's buffer is said to be.
HOST = 0x7000_0000


def word(value):
    return value.to_bytes(8, "little")


def mirror_of(*params, layout=VECTOR, payloads=(), finalize=True, **options):
    """A param's handle is its index. `payloads` are (index, bytes), requested and written in that order."""
    mirror = HandleMirror(layout, **options)
    for index, value in enumerate(params):
        if value is SLOT:
            mirror.append_placeholder(index)
        else:
            mirror.append(index, value)
    for index, data in payloads:
        probe = copy.deepcopy(mirror)
        probe.reserve_payload(index, len(data), HOST)
        address = HOST + probe.block().params[index].data_offset
        mirror.reserve_payload(index, len(data), address)
        mirror.refresh(address, data)
    if finalize:
        mirror.finalize()
    return mirror


def context_of(block, allocations=(), signature=None, api="aclrtLaunchKernelWithConfig"):
    args = Observer(block, Evidence(Allocations(allocations).find)).arguments()
    record = LaunchRecord(0, "kernel", api, 1, 0, 0, 0, 0, block=block, args=args, allocations=list(allocations))
    return msdump.Launch(
        StoredLaunch(0, ProcessRecord("run", "host", 1), record, Blobs(Path("no blobs")), signature)
    ).args_context()
