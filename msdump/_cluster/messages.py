"""What a task asks of the client, and what it gives back at its end."""

from dataclasses import dataclass

from msdump._cluster.parcel import Item

# In the folder of one replay on a worker. What lies in RESULTS goes back to the client.
JOB_FILE, REPORT_FILE, PROBLEM_FILE, RESULTS = "job", "report", "problem", "results"
# In RESULTS.
SAVED, TRACE = "saved", "trace"


@dataclass(frozen=True)
class Fetch:
    """The reply is a list of the items' contents."""

    task: int
    items: list[Item]


@dataclass(frozen=True)
class Deliver:
    """A piece of a file that the replay wrote."""

    task: int
    # A task runs again when its worker is lost, and the files of two attempts must not mix.
    attempt: str
    name: str
    offset: int
    data: bytes


@dataclass(frozen=True)
class Answer:
    # The pickled ReplayReport. If there is none, `problem` says why.
    report: bytes | None = None
    problem: str = ""
    attempt: str = ""
    # What the kernel or the model printed.
    output: str = ""
