"""The section in which an object says that its build turns the compiler's automatic synchronisation off."""

from contextlib import suppress

from msdump._errors import MsdumpError
from msdump._kernel.elf import contents, open_elf

_SECTION = ".msdump.auto_sync_off"


def section_definition(origin: str) -> str:
    """`origin` names what turned it off, for messages."""
    data = ", ".join(map(str, origin.encode(errors="surrogateescape")))
    return f'__attribute__((used, retain, section("{_SECTION}"))) static const uint8_t msdump_sync[] = {{{data}, 0}};\n'


def turned_off_by(image: bytes) -> str | None:
    with suppress(MsdumpError), open_elf(image) as elf:
        if section := elf.get_section_by_name(_SECTION):
            return contents(image, section).partition(b"\0")[0].decode(errors="replace")
    return None
