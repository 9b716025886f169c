"""Short ways to fill an ArgsHandleContext."""

from msdump._mirror.args_handle import ArgsHandleContext, Layout

VECTOR, MIX, AI_CPU = Layout(), Layout(ffts_slot=True), Layout(packed=True)
SLOT = None
# Where the program's buffer is said to be.
HOST = 0x7000_0000


def word(value):
    return value.to_bytes(8, "little")


def context_of(*params, layout=VECTOR, payloads=(), finalize=True, **options):
    """A param's handle is its index. `payloads` are (index, bytes), requested and written in that order."""
    context = ArgsHandleContext(layout, **options)
    for index, value in enumerate(params):
        if value is SLOT:
            context.append_placeholder(index)
        else:
            context.append(index, value)
    for index, data in payloads:
        probe = context.clone()
        probe.reserve_payload(index, len(data), HOST)
        address = HOST + probe.block().params[index].data_offset
        context.reserve_payload(index, len(data), address)
        context.refresh(address, data)
    if finalize:
        context.finalize()
    return context
