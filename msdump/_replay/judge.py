"""Decides a replay's verdict, running the kernel again where one run cannot tell."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from msdump._arguments.block import WORD
from msdump._arguments.parameters import FROM_THE_KERNEL
from msdump._arguments.regions import is_declared_input
from msdump._compare.mismatch import Mismatch
from msdump._compare.tensors import bits_differ, compare, errors_of, same_bytes
from msdump._format import GapCode
from msdump._replay.bounds import Bounds
from msdump._replay.checks import UNCERTAIN_SIZES, OutputChecks, overlap, stored
from msdump._replay.execution import AnotherRun, Execution, Variation
from msdump._replay.findings import RACES, WRITE_CONFLICT, Finding
from msdump._replay.result import Verdict
from msdump._replay.summation import allowing_for_order
from msdump._store.argument import StoredArgument
from msdump._store.arrays import batches
from msdump._store.gaps import Gap, path_of, with_remedy
from msdump._store.launch import StoredLaunch

Judgement = tuple[Verdict, str | None]

_OTHER_BYTE = 0x3C
# A kernel that changed any of the last so many bytes before a cut has probably not stopped there.
_EDGE_BYTES = 64


class Judge:
    def __init__(self, launch: StoredLaunch, another_run: AnotherRun, same_kernel: bool) -> None:
        self.findings: list[Finding] = []
        self.mismatches: list[Mismatch] = []
        self._launch = launch
        self._another_run = another_run
        self._same_kernel = same_kernel
        self._tensors = launch.tensors
        self._outputs = [arg for arg in self._tensors if arg.may_be_output and arg.nbytes and arg.pieces("after")]

    def judge(self, run: Execution) -> Judgement:
        bounds = Bounds(self._launch, run, self._another_run)
        self.findings += bounds.findings
        verdict, reason = self._decide(run, bounds)
        self.findings = [_weighed(finding, verdict, bounds) for finding in self.findings]
        return verdict, reason

    def _decide(self, run: Execution, bounds: Bounds) -> Judgement:
        if run.failure is not None:
            return self._judge_failure(run, bounds)
        self._another_run.progress("comparing")
        for arg in self._outputs:
            if mismatch := compare(arg, stored(arg.pieces("after")), stored(run.pieces(arg))):
                self.mismatches.append(mismatch)
        if not self._same_kernel:
            self.mismatches = allowing_for_order(self._launch, self.mismatches, run, self._another_run)
        self._note_written_inputs(run)
        if overreach := self._overreach(bounds):
            return overreach
        differs = any(mismatch.beyond_tolerance for mismatch in self.mismatches)
        if differs and (doubt := self._missed_pointers(bounds) or self._dependence_on_the_unknown(run, bounds)):
            return "unchecked", doubt
        if run.observations is not None:
            self.findings += OutputChecks(self._tensors, run, self._another_run, self._same_kernel).findings()
        if not self._outputs:
            return (
                "unchecked",
                f"there are no outputs to compare: {self._launch.reason or 'none of the tensors can be an output'}",
            )
        if differs:
            return "different", None
        if doubt := self._missed_pointers(bounds) or self._unseen_outputs(run, bounds) or self._unproven_answer(run):
            return "unchecked", doubt
        return ("close" if self.mismatches else "identical"), None

    def _judge_failure(self, run: Execution, bounds: Bounds) -> Judgement:
        if (fatal := bounds.fatal) is None:
            fatal = Finding("fault", run.failure or "", severity="error")
            self.findings.append(fatal)
        if bounds.wrong_write:
            return "failed", _with_place(fatal if fatal.kind == bounds.wrong_write.kind else bounds.wrong_write)
        if fatal.kind == "out-of-bounds-write" and (overreach := self._overreach(bounds)):
            return overreach
        failed_then_too = self._same_kernel and self._launch.error is not None
        if run.placements and not failed_then_too and (doubt := self._missed_pointers(bounds)):
            return "unchecked", f"the kernel failed, but {doubt}"
        if bounds.past_cut and (fatal is bounds.past_cut or not failed_then_too):
            return "unchecked", f"{_with_place(bounds.past_cut)}. That size is a guess: {self._how_to_save_more()}"
        # Only the simulated device shows where a kernel reached.
        may_have_reached = bool(run.placements) and run.observations is None and not failed_then_too
        finished_then = self._same_kernel and self._launch.reason is None and not bounds.read_in_front
        if (may_have_reached or finished_then) and (gap := self._gap("cut")):
            return (
                "unchecked",
                f"the kernel failed, but it may have accessed memory that was not saved; {with_remedy(gap)}",
            )
        return "failed", _with_place(fatal)

    def _gap(self, code: GapCode, among: Iterable[StoredArgument] | None = None) -> Gap | None:
        paths = None if among is None else {arg.path for arg in among}
        return next(
            (gap for gap in self._launch.gaps if gap.code == code and (paths is None or path_of(gap) in paths)), None
        )

    def _missed_pointers(self, bounds: Bounds) -> str | None:
        if gap := self._gap("unfollowed-pointers"):
            return with_remedy(gap)
        if bounds.stale_address is not None:
            return (
                f"the kernel used {bounds.stale_address:#x}, an address of the captured process that was not saved: "
                "give the `pointers` of the argument that holds it in a signature, and capture again"
            )
        return None

    def _unseen_outputs(self, run: Execution, bounds: Bounds) -> str | None:
        """Outputs that agree say nothing about the rest of a tensor that was cut."""
        cut = [arg for arg in self._outputs if arg.cut]
        # If the captured kernel itself was seen to stay clear of the cuts, the rest is not its output.
        if self._same_kernel and run.observations is not None and not bounds.past_cut:
            cut = [arg for arg in cut if _changed_up_to_its_end(arg)]
        # A later signature may name an output that was saved as an input.
        for arg in self._tensors if self._gap("no-outputs") else ():
            is_unsaved = arg.may_be_output and arg.nbytes and not arg.pieces("after")
            if is_unsaved and (arg.access in ("out", "inout") or _changed(arg, run)):
                return f"{arg.label} was saved only before the launch: capture again with this signature"
        paths = {(mismatch.arg, *mismatch.member) for mismatch in self.mismatches}
        within_tolerance = [arg for arg in self._outputs if arg.path in paths]
        gap = self._gap("cut", cut) or self._gap("guessed-type", within_tolerance)
        if gap:
            return f"the outputs that could be compared agree, but {with_remedy(gap)}"
        if suspect := next((arg for arg in within_tolerance if _may_hold_integers(arg, run)), None):
            return (
                f"the kernel's code gives {suspect.label} the type {suspect.dtype}, but some values that differ look "
                "like integers, which a tolerance for floats would hide: give its type in a signature (-c)"
            )
        return None

    def _how_to_save_more(self) -> str:
        limit = " or raise dump.max_guess" * any(arg.cut for arg in self._tensors)
        return f"give the shapes in a signature{limit}, and capture again"

    def _note_written_inputs(self, run: Execution) -> None:
        for arg in self._tensors:
            writable = (other for other in self._tensors if not is_declared_input(other.record))
            if is_declared_input(arg.record) and _changed(arg, run) and not any(overlap(arg, w) for w in writable):
                self.findings.append(
                    Finding("input-written", f"the kernel wrote to {arg.label}, which is declared as an input")
                )

    def _overreach(self, bounds: Bounds) -> Judgement | None:
        if bounds.wrong_write:
            return "failed", _with_place(bounds.wrong_write)
        if finding := bounds.write_past_guess:
            return "unchecked", f"{_with_place(finding)}. That size is a guess: {self._how_to_save_more()}"
        return None

    def _dependence_on_the_unknown(self, run: Execution, bounds: Bounds) -> str | None:
        """A difference proves nothing if it comes from something that replay cannot restore."""
        has_guesses = any(arg.size_source in UNCERTAIN_SIZES for arg in self._tensors)
        block = self._launch.record.block
        has_padding = block and block.delimited and any(param.size % WORD for param in block.params)
        # One run settles the usual case, in which the result depends on none of them.
        everything = Variation(in_front=_OTHER_BYTE, behind=_OTHER_BYTE, padding=_OTHER_BYTE, elsewhere=True)
        # A model has no addresses, margins or padding.
        if (
            bounds.read_in_front
            or not run.placements
            or not self._depends_on(run, "anything that was not saved", everything)
        ):
            return None
        if self._depends_on(run, "chance", Variation()):
            self.findings.append(Finding("nondeterministic", "two replays of the same inputs differ"))
            return None
        if has_guesses and self._depends_on(run, "memory after the end of the tensors", Variation(behind=_OTHER_BYTE)):
            cause = self._note_once("out-of-bounds-read", "the result depends on memory outside what was saved")
            return f"{cause}, and sizes were guessed: {self._how_to_save_more()}"
        if has_padding and self._depends_on(run, "padding", Variation(padding=_OTHER_BYTE)):
            cause = self._note_once("padding-read", "the result depends on padding between the arguments")
            return (
                f"{cause}. Each aclrtKernelArgsAppend takes a multiple of 8 bytes, but the kernel packs its "
                "parameters at multiples of 4: append neighbouring small parameters as one struct"
            )
        if self._depends_on(run, "memory before the start of the tensors", Variation(in_front=_OTHER_BYTE)):
            self._note_once("out-of-bounds-read", "the result depends on memory before the start of a tensor")
            return None
        with self._another_run("checking whether the result depends on addresses", Variation(elsewhere=True)) as other:
            if other.failure is None and all(_differs_only_as_it_moves(arg, run, other) for arg in self._outputs):
                return (
                    "the only differences are in numbers that are computed from device addresses, which replay "
                    "cannot restore"
                )
        return None

    def _depends_on(self, run: Execution, what: str, variation: Variation) -> bool:
        with self._another_run(f"checking whether the result depends on {what}", variation) as other:
            return not self._same_outputs(run, other)

    def _note_once(self, kind: str, message: str) -> str:
        if not any(known.kind == kind for known in self.findings):
            self.findings.append(Finding(kind, message))
        return message

    def _same_outputs(self, run: Execution, other: Execution) -> bool:
        return other.failure is None and all(
            same_bytes(stored(run.pieces(arg)), stored(other.pieces(arg))) for arg in self._outputs
        )

    def _unproven_answer(self, run: Execution) -> str | None:
        """A buffer that held the answer beforehand matches even if the kernel does nothing."""
        unchanged = [arg for arg in self._outputs if not _changed(arg, run)]
        declared = [arg for arg in unchanged if arg.access == "out" and arg.record.access_source == "signature"]
        for arg in declared:
            if not self._is_rewritten(arg):
                return (
                    f"{arg.label} held the expected values before the launch, and replay cannot show that the kernel "
                    "wrote them"
                )
        # Outputs usually come last.
        if len(unchanged) == len(self._outputs) and not declared and not any(map(self._is_rewritten, unchanged[::-1])):
            return (
                "the buffers held the expected values before the launch, and replay cannot show that the kernel "
                "wrote them"
            )
        return None

    def _is_rewritten(self, arg: StoredArgument) -> bool:
        """Inverts the tensor's bits before a run, and checks whether the kernel writes the captured values again."""
        allowances = (each.summation_tolerance for each in self.mismatches if (each.arg, *each.member) == arg.path)
        allowance = next(allowances, None) or 0
        with self._another_run(f"checking that the kernel writes {arg.label}", Variation(inverted=[arg])) as probe:
            if probe.failure is not None:
                return False
            written = total = 0
            streams = (arg.pieces("before"), arg.pieces("after"), probe.pieces(arg))
            for before, wanted, got in zip(*(batches(stored(s), arg.dtype) for s in streams), strict=True):
                touched = bits_differ(np.invert(before.view(np.uint8)).view(before.dtype), got)
                wrong = touched & bits_differ(wanted, got)
                if errors_of(wanted[wrong], got[wrong], arg, allowance)[1].any():
                    return False
                written += int(touched.sum())
                total += got.size
        # What the captured kernel leaves alone it also left alone then; another kernel has to write it all.
        return written > 0 if self._same_kernel else written == total


def _weighed(finding: Finding, verdict: Verdict, bounds: Bounds) -> Finding:
    """A finding that makes a launch fail is an error, unless the capture may be the cause."""
    if verdict == "failed" and finding is bounds.wrong_write:
        return replace(finding, severity="error")
    if verdict == "unchecked" and finding.severity == "error" and finding.kind not in (*RACES, WRITE_CONFLICT):
        return replace(finding, severity="warning")
    return finding


def _with_place(finding: Finding) -> str:
    place = f"{finding.file}:{finding.line}"
    # The list of waiting blocks may have named it already.
    is_named = re.search(rf" waits? at {re.escape(place)}\b", finding.message)
    return f"{finding.message}, at {place}" if finding.file and not is_named else finding.message


def _changed(arg: StoredArgument, run: Execution) -> bool:
    return not same_bytes(stored(arg.pieces("before")), stored(run.pieces(arg)))


def _may_hold_integers(arg: StoredArgument, run: Execution) -> bool:
    """A kernel may keep integers in a tensor of floats. Read as floats, small ones are subnormal or NaN."""
    if arg.type_source not in FROM_THE_KERNEL or arg.dtype not in ("float32", "float64"):
        return False
    for wanted, got in zip(
        *(batches(stored(s), arg.dtype) for s in (arg.pieces("after"), run.pieces(arg))), strict=True
    ):
        differs = bits_differ(wanted, got)
        wanted, got = wanted[differs], got[differs]
        with np.errstate(invalid="ignore"):
            is_tiny = (np.maximum(np.abs(wanted), np.abs(got)) < np.finfo(got.dtype).tiny) & (wanted != got)
        # The NaN that a calculation gives is positive, or has no low bits.
        is_negative = [
            np.isnan(each) & np.signbit(each) & (each.view(f"u{each.itemsize}") & 0xFFFF != 0) for each in (wanted, got)
        ]
        if (is_tiny | is_negative[0] | is_negative[1]).any():
            return True
    return False


def _changed_up_to_its_end(arg: StoredArgument) -> bool:
    region = arg.region
    assert region is not None
    if arg.record.data_at + arg.nbytes < region.end:
        return False  # what follows was saved with another tensor
    size = min(_EDGE_BYTES, arg.nbytes)
    start = arg.record.data_at - region.address + arg.nbytes - size
    before, after = (
        arg.launch.blobs.read(each or region.before, start, size) for each in (region.before, region.after)
    )
    return not same_bytes(before, after)


def _differs_only_as_it_moves(arg: StoredArgument, run: Execution, elsewhere: Execution) -> bool:
    """Whether every word that is not as captured also changes when the tensors lie elsewhere."""
    streams = (arg.pieces("after"), run.pieces(arg), elsewhere.pieces(arg))
    for wanted, got, moved in zip(*(batches(stored(s), arg.dtype) for s in streams), strict=True):
        wrong = np.flatnonzero(bits_differ(wanted, got))
        wrong = wrong[errors_of(wanted[wrong], got[wrong], arg)[1]]
        per_word = max(1, WORD // got.itemsize)
        if not np.isin(wrong // per_word, np.flatnonzero(bits_differ(got, moved)) // per_word).all():
            return False
    return True
