"""What a kernel's binary says about its parameters, in msdump's own sections or in its debugging information."""

import hashlib
from contextlib import suppress

import msgspec

from msdump import __version__
from msdump._arguments.parameters import TypedParameter
from msdump._cache import cached
from msdump._errors import MsdumpError
from msdump._kernel.elf import Entry


def typed_parameters(image: bytes, entry: Entry) -> tuple[TypedParameter, ...]:
    """Returns nothing if the binary does not describe them. Unreadable debugging information counts as absent."""
    if entry.parameters and not any(each.name for each in entry.parameters):
        return ()
    if not entry.parameters and b".debug_info" not in image:
        return ()
    stated = tuple(TypedParameter(p.offset, p.size, p.name, p.is_pointer, p.dtype) for p in entry.parameters)
    if stated and all(each.dtype and not each.is_pointer for each in stated):
        return stated

    def read() -> bytes:
        # Loading the reader takes longer than describing most launches.
        from msdump._arguments.debug_info import parameters_in_debug_info

        with suppress(MsdumpError):
            return msgspec.json.encode(parameters_in_debug_info(image, entry.name, stated))
        return msgspec.json.encode(stated)

    found = cached(["parameters", __version__, hashlib.sha256(image).hexdigest(), ascii(entry.name)], read)
    return msgspec.json.decode(found, type=tuple[TypedParameter, ...])
