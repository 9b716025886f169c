"""Where a replayed kernel went outside its tensors, and whether the kernel or the capture is to blame."""

from collections.abc import Iterator

from msdump._arguments.block import align
from msdump._replay.checks import UNCERTAIN_SIZES
from msdump._replay.execution import AnotherRun, Execution
from msdump._replay.findings import Finding
from msdump._replay.observations import Observation
from msdump._replay.observed import observed_findings
from msdump._replay.plan import StrayWrite
from msdump._store.argument import StoredArgument
from msdump._store.launch import StoredLaunch

# aclrtMalloc rounds a size up to this, and adds as much again.
_PADDING_UNIT = 32
# The device addresses of one process lie closer together than this.
_ADDRESS_SPREAD = 1 << 38


class Bounds:
    """A guessed size can end too early, but no guess moves a tensor's start."""

    def __init__(self, launch: StoredLaunch, run: Execution, another_run: AnotherRun) -> None:
        self.findings: list[Finding] = []
        # The finding that ended the launch.
        self.fatal: Finding | None = None
        # The first write that is wrong whatever the true sizes are.
        self.wrong_write: Finding | None = None
        # The first write past a size that is only a guess.
        self.write_past_guess: Finding | None = None
        # The first access of any kind to the part of a tensor that was not saved.
        self.past_cut: Finding | None = None
        # The first read in front of a tensor.
        self.read_in_front: Finding | None = None
        # The kernel used an address of the captured process, which replay did not know to move.
        self.stale_address: int | None = None
        self._tensors = launch.tensors
        self._run = run
        self._overrun_regions: set[int] = set()
        self._padded: set[StoredArgument] = set()
        if run.observations:
            self.stale_address = next(self._stale_addresses(run.observations.all), None)
            for seen, finding in observed_findings(run, another_run):
                self._note_observed(seen, finding)
        # A write past one region's end may run on into the margin in front of the next.
        for stray in sorted(run.stray_writes, key=lambda stray: stray.first < 0):
            self._note_stray_write(stray)

    def _stale_addresses(self, observations: list[Observation]) -> Iterator[int]:
        if not self._tensors:
            return
        captured, replayed = self._tensors[0].record.data_at, self._run.address_of(self._tensors[0])
        for seen in observations:
            if abs(seen.address - captured) < _ADDRESS_SPREAD <= abs(seen.address - replayed):
                yield seen.address

    def _note_observed(self, seen: Observation, finding: Finding) -> None:
        if seen.kind == "out-of-bounds-write" and seen.weight == finding.severity == "error":
            self.wrong_write = self.wrong_write or finding
        elif seen.tensor is not None:
            arg = self._tensors[seen.tensor]
            self._note_access(finding, arg, is_in_front=0 < seen.address < self._run.address_of(arg))
        elif fenced := self._cut_tensor_at(seen.address):
            offset = seen.address - self._run.address_of(fenced)
            message = (
                f"the kernel used byte {offset} of {fenced.label}, but only {fenced.nbytes} of its bytes were saved"
            )
            self.past_cut = finding = Finding("out-of-bounds-access", message, finding.file, finding.line, "error")
        self.findings.append(finding)
        if seen.is_fatal:
            self.fatal = self.fatal or finding

    def _cut_tensor_at(self, address: int) -> StoredArgument | None:
        for arg in sorted(self._tensors, key=lambda arg: -arg.record.data_at) if address else ():
            assert arg.region is not None
            if arg.cut and self._run.address_of(arg) <= address < self._run.placements[arg.region.address].fence_end:
                return arg
        return None

    def _note_access(self, finding: Finding, arg: StoredArgument, *, is_in_front: bool) -> None:
        assert arg.region is not None
        if arg.cut and not is_in_front and finding.kind.startswith(("out-of-bounds-", "padding-")):
            self.past_cut = self.past_cut or finding
        if finding.kind == "padding-write":
            self._padded.add(arg)
        elif finding.kind == "out-of-bounds-read" and is_in_front:
            self.read_in_front = self.read_in_front or finding
        elif finding.kind == "out-of-bounds-write":
            self._overrun_regions.add(arg.region.address)
            if is_in_front or arg.size_source not in UNCERTAIN_SIZES:
                self.wrong_write = self.wrong_write or finding
            else:
                self.write_past_guess = self.write_past_guess or finding

    def _note_stray_write(self, stray: StrayWrite) -> None:
        """The margins reveal writes that the simulator could not see: through a raw pointer, or on an NPU."""
        is_in_front = stray.first < 0
        if stray.region in self._overrun_regions or (is_in_front and self.write_past_guess and self.past_cut):
            return
        arg = self._nearest(stray)
        start = arg.record.data_at - stray.region
        is_padding = not is_in_front and stray.last < start + align(arg.nbytes, _PADDING_UNIT) + _PADDING_UNIT
        if is_padding and arg in self._padded:
            return
        place = f"bytes {stray.first - start} to {stray.last - start} of {arg.label}"
        kind = "padding-write" if is_padding else "out-of-bounds-write"
        self.findings.append(Finding(kind, f"the kernel wrote {place}, which has {arg.nbytes} bytes"))
        self._note_access(self.findings[-1], arg, is_in_front=is_in_front)

    def _nearest(self, stray: StrayWrite) -> StoredArgument:
        inside = [arg for arg in self._tensors if arg.region and arg.region.address == stray.region]
        if stray.first < 0:
            return min(inside, key=lambda arg: arg.record.data_at)
        return max(inside, key=lambda arg: (arg.cut, arg.record.data_at + arg.nbytes, arg.record.data_at))
