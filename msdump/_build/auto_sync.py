"""The section in which an object says that its build turns the compiler's automatic synchronisation off."""

from contextlib import suppress

from msdump._build.trampolines import AUTO_SYNC_SECTION
from msdump._errors import MsdumpError
from msdump._kernel.elf import contents, open_elf


def turned_off_by(image: bytes) -> str | None:
    with suppress(MsdumpError), open_elf(image) as elf:
        if section := elf.get_section_by_name(AUTO_SYNC_SECTION):
            return contents(image, section).partition(b"\0")[0].decode(errors="replace")
    return None
