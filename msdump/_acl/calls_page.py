"""Prints the manual's page `calls` from the call table."""

from msdump._acl.calls import CALLS
from msdump._acl.task_queue import QUEUE_CALLS
from msdump._acl.vocabulary import Meaning

_INTRODUCTION = """\
# Hooked calls

msdump hooks these runtime calls. A runtime may lack any of them, and the program may load the runtime at any time.
For each `acl` name, msdump also hooks the function whose name ends in `Impl`.
When one hooked call makes another, only the outer one is recorded.
This page is generated from `msdump/_acl/calls.py`.

| Purpose | Calls |
|---|---|
"""


def page() -> str:
    calls = CALLS + QUEUE_CALLS
    rows = (
        f"| {meaning.value} | {', '.join(f'`{call.name}`' for call in calls if call.meaning is meaning)} |\n"
        for meaning in Meaning
        if meaning is not Meaning.UNHOOKED
    )
    return _INTRODUCTION + "".join(rows)


if __name__ == "__main__":
    print(page(), end="")
