"""Decides a replay's verdict, running the kernel again where one run cannot tell."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from msdump._kernel.arguments import WORD, align
from msdump._kernel.regions import is_declared_input
from msdump._replay.checks import UNCERTAIN_SIZES, OutputChecks, observed_findings, overlap, stored
from msdump._replay.compare import bits_differ, compare, errors_of, same_bytes
from msdump._replay.execution import Execution, Executor, Variation
from msdump._replay.plan import StrayWrite
from msdump._replay.result import Finding, Mismatch, Verdict
from msdump._store.arrays import batches
from msdump._store.launch import Argument, Launch

# aclrtMalloc rounds a size up to this, and adds as much again.
_PADDING_UNIT = 32


class Judge:
    def __init__(
        self,
        launch: Launch,
        executor: Executor,
        folder: Path,
        same_kernel: bool,
        progress: Callable[[str], None],
    ) -> None:
        self.findings: list[Finding] = []
        self.mismatches: list[Mismatch] = []
        self._launch = launch
        self._executor = executor
        self._folder = folder
        self._same_kernel = same_kernel
        self._progress = progress
        self._tensors = launch._tensors
        # The tensors that the kernel wrote past, each with a finding that says so.
        self._overrun: dict[Argument, Finding] = {}
        self._padded: set[Argument] = set()
        self._outputs = [arg for arg in self._tensors if arg._may_be_output and arg.nbytes and arg._pieces("after")]

    def judge(self, run: Execution) -> tuple[Verdict, str | None]:
        fatal = self._note_observations(run)
        if run.failure is not None:
            if fatal is None:
                fatal = Finding("fault", run.failure)
                self.findings.append(fatal)
            if fatal in self._overrun.values() and (overreach := self._overreach()):
                return overreach
            if self._same_kernel and self._launch.reason is None and any(arg.cut for arg in self._tensors):
                cause = "the kernel failed, but had not when captured, so it may have reached past what was saved"
                return "unchecked", f"{cause}: {self._how_to_save_more()}"
            return "failed", _with_place(fatal)
        self._progress("comparing")
        for arg in self._outputs:
            if mismatch := compare(arg, stored(arg._pieces("after")), stored(run.pieces(arg))):
                self.mismatches.append(mismatch)
        self._note_written_inputs(run)
        self._note_stray_writes(run)
        if overreach := self._overreach():
            return overreach
        differs = any(mismatch.beyond_tolerance for mismatch in self.mismatches)
        if differs and (doubt := self._dependence_on_unsaved_bytes(run)):
            return "unchecked", doubt
        if run.observations is not None:
            self.findings += OutputChecks(self._tensors, run, self._another_run, self._same_kernel).findings()
        if not self._outputs:
            return (
                "unchecked",
                f"there are no outputs to compare: {self._launch.reason or 'no tensor can be one'}",
            )
        if differs:
            return "different", None
        if doubt := self._unproven_answer(run):
            return "unchecked", doubt
        return ("close" if self.mismatches else "identical"), None

    def _how_to_save_more(self) -> str:
        limit = " or raise dump.max_guess" * any(arg.cut for arg in self._tensors)
        return f"give the shapes in a signature{limit}, and capture again"

    @contextmanager
    def _another_run(self, purpose: str, variation: Variation) -> Iterator[Execution]:
        self._progress(purpose)
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            yield self._executor.run(Path(folder), variation)

    def _note_written_inputs(self, run: Execution) -> None:
        for arg in self._tensors:
            shared = any(not is_declared_input(other._record) and overlap(arg, other) for other in self._tensors)
            if is_declared_input(arg._record) and not shared and _changed(arg, run):
                self.findings.append(Finding("input-written", f"the kernel wrote to {arg._label}, declared an input"))

    def _note_observations(self, run: Execution) -> Finding | None:
        """Returns the finding that ended the launch."""
        fatal = None
        for seen, finding in observed_findings(run.observations) if run.observations else ():
            self.findings.append(finding)
            if seen.is_fatal:
                fatal = fatal or finding
            if seen.tensor is None:
                continue
            arg = self._tensors[seen.tensor]
            if seen.kind == "padding-write":
                self._padded.add(arg)
            elif seen.kind == "out-of-bounds-write" and (seen.is_fatal or arg not in self._overrun):
                self._overrun[arg] = finding
        return fatal

    def _note_stray_writes(self, run: Execution) -> None:
        """The margins show what the device could not see: writes through a raw pointer, or on an NPU."""
        for stray in run.stray_writes:
            if any(arg._region and arg._region.address == stray.region for arg in self._overrun):
                continue
            arg = self._nearest(stray)
            start = arg._record.data_at - stray.region
            message = (
                f"the kernel wrote bytes {stray.first - start} to {stray.last - start} of {arg._label}, "
                f"which has {arg.nbytes}"
            )
            if stray.first < 0 or stray.last >= start + align(arg.nbytes, _PADDING_UNIT) + _PADDING_UNIT:
                self._overrun[arg] = Finding("out-of-bounds-write", message)
                self.findings.append(self._overrun[arg])
            elif arg not in self._padded:
                self.findings.append(Finding("padding-write", message))

    def _overreach(self) -> tuple[Verdict, str] | None:
        for arg, finding in self._overrun.items():
            if arg.size_source not in UNCERTAIN_SIZES:
                return "failed", _with_place(finding)
        for finding in self._overrun.values():
            return "unchecked", f"{_with_place(finding)}. That size is a guess: {self._how_to_save_more()}"
        return None

    def _nearest(self, stray: StrayWrite) -> Argument:
        inside = [arg for arg in self._tensors if arg._region and arg._region.address == stray.region]
        if stray.first < 0:
            return min(inside, key=lambda arg: arg._record.data_at)
        return max(inside, key=lambda arg: (arg._record.data_at + arg.nbytes, arg._record.data_at))

    def _dependence_on_unsaved_bytes(self, run: Execution) -> str | None:
        """A difference proves nothing if the kernel read bytes that the capture does not hold."""
        for variation, finding, advice in self._unsaved_bytes():
            with self._another_run("checking for reads of bytes that were not saved", variation) as other:
                if self._same_outputs(run, other):
                    continue
            with self._another_run("checking that the kernel is deterministic", Variation()) as repeat:
                if not self._same_outputs(run, repeat):
                    self.findings.append(Finding("nondeterministic", "two replays of the same inputs differ"))
                    return None
            if not any(known.kind == finding.kind for known in self.findings):
                self.findings.append(finding)
            return f"{finding.message}{advice}"
        return None

    def _unsaved_bytes(self) -> Iterator[tuple[Variation, Finding, str]]:
        if any(arg.size_source in UNCERTAIN_SIZES for arg in self._tensors):
            yield (
                Variation(surroundings=0x3C),
                Finding("out-of-bounds-read", "the result depends on memory outside what was saved"),
                f", and sizes were guessed: {self._how_to_save_more()}",
            )
        block = self._launch._record.block
        if block and block.delimited and any(param.size % WORD for param in block.params):
            yield (
                Variation(padding=0x3C),
                Finding("padding-read", "the result depends on padding between the arguments"),
                ". Each Append takes 8 bytes, but a kernel packs parameters at 4: append such neighbours as one struct",
            )

    def _same_outputs(self, run: Execution, other: Execution) -> bool:
        return other.failure is None and all(
            same_bytes(stored(run.pieces(arg)), stored(other.pieces(arg))) for arg in self._outputs
        )

    def _unproven_answer(self, run: Execution) -> str | None:
        """A buffer that held the answer beforehand matches even if the kernel does nothing."""
        unchanged = [arg for arg in self._outputs if not _changed(arg, run)]
        declared = [arg for arg in unchanged if arg.access == "out" and arg._record.access_source == "signature"]
        for arg in declared:
            if not self._is_rewritten(arg):
                return f"{arg._label} already held the answer, and replay cannot show that the kernel wrote it"
        # Outputs usually come last.
        if len(unchanged) == len(self._outputs) and not declared and not any(map(self._is_rewritten, unchanged[::-1])):
            return "the buffers already held the answer, and replay cannot show that the kernel wrote it"
        return None

    def _is_rewritten(self, arg: Argument) -> bool:
        """Spoils the tensor, and sees whether the kernel puts the captured values back."""
        with self._another_run(f"checking that the kernel writes {arg._label}", Variation(inverted=[arg])) as probe:
            if probe.failure is not None:
                return False
            written = total = 0
            streams = (arg._pieces("before"), arg._pieces("after"), probe.pieces(arg))
            for before, wanted, got in zip(*(batches(stored(s), arg.dtype) for s in streams), strict=True):
                touched = bits_differ(np.invert(before.view(np.uint8)).view(before.dtype), got)
                wrong = touched & bits_differ(wanted, got)
                if errors_of(wanted[wrong], got[wrong], arg)[1].any():
                    return False
                written += int(touched.sum())
                total += got.size
        # What the captured kernel leaves alone it also left alone then; another kernel has to write it all.
        return written > 0 if self._same_kernel else written == total


def _with_place(finding: Finding) -> str:
    return f"{finding.message}, at {finding.file}:{finding.line}" if finding.file else finding.message


def _changed(arg: Argument, run: Execution) -> bool:
    return not same_bytes(stored(arg._pieces("before")), stored(run.pieces(arg)))
