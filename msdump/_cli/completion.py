"""Click's shell completion, with launch ids and kernel names from the capture on the command line."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import click
from click.shell_completion import BashComplete, CompletionItem, ZshComplete, add_completion_class, get_completion_class

from msdump._cli import COMPLETION_VARIABLE
from msdump._errors import MsdumpError

if TYPE_CHECKING:
    from msdump._store.capture import StoredCapture

# A key press must be answered at once, whatever the size of the capture.
_MAX_IDS_PER_PROCESS = 111
_MAX_LAUNCHES_READ = 20_000
# Bash puts a completion on the command line unquoted.
_SAFE_NAME = re.compile(r"\w[\w.+-]*")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that sets up completion in a shell.

    \b
    bash, in ~/.bashrc:  eval "$(msdump completion bash)"
    zsh, in ~/.zshrc:    eval "$(msdump completion zsh)"
    fish:                msdump completion fish > ~/.config/fish/completions/msdump.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(ctx.find_root().command, {}, "msdump", COMPLETION_VARIABLE).source())


def complete_from_capture(command: click.Command) -> None:
    """Adds completion to any command that has a `folder` parameter. It recognises the other parameters by name."""
    if any(param.name == "folder" for param in command.params):
        for param in command.params:
            if param.name in ("launch_id", "launch_ids"):
                param.type = _FromCapture(_launch_ids)
            elif "--kernel" in param.opts:
                param.type = _FromCapture(_kernel_names)


class _FromCapture(click.types.StringParamType):
    def __init__(self, candidates: Callable[["StoredCapture", str], Iterable[str]]) -> None:
        self._candidates = candidates

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        from msdump._store.capture import StoredCapture

        # While an option lacks its value, Click leaves the arguments unparsed.
        folder = ctx.params.get("folder") or next(iter(ctx.args), ".")
        try:
            found = self._candidates(StoredCapture(os.path.expanduser(folder)), incomplete)  # noqa: PTH111 (Path's raises)
            return [CompletionItem(text) for text in found if text.startswith(incomplete)]
        except (MsdumpError, OSError):
            return []


def _launch_ids(capture: "StoredCapture", incomplete: str) -> Iterator[str]:
    from msdump._store.numbering import launch_count

    typed_process, colon, digits = incomplete.partition(":")
    for number, process in capture.processes.items():
        if typed_process == str(number) or (not colon and str(number).startswith(typed_process)):
            yield from (f"{number}:{launch}" for launch in _numbers_starting(digits, launch_count(process)))
        elif not colon and len(capture.processes) == 1:
            yield from map(str, _numbers_starting(incomplete, launch_count(process)))


def _numbers_starting(digits: str, count: int) -> Iterable[int]:
    """Yields the numbers below `count` that start with these digits, the shortest first."""
    if not re.fullmatch("[0-9]{0,18}", digits):
        return ()
    if not digits.strip("0"):
        return range(min(count, 1 if digits else _MAX_IDS_PER_PROCESS))
    first = int(digits)
    spans = (range(first * 10**more, min((first + 1) * 10**more, count)) for more in range(len(str(count))))
    return itertools.islice(itertools.chain.from_iterable(spans), _MAX_IDS_PER_PROCESS)


def _kernel_names(capture: "StoredCapture", _incomplete: str) -> list[str]:
    share = _MAX_LAUNCHES_READ // max(len(capture.processes), 1) + 1
    names = {
        name
        for process in capture.processes.values()
        for launch in itertools.islice(process.launches(), share)
        for name in (launch.kernel_name.partition("<")[0].rpartition("::")[2], launch.operator or "")
    }
    return sorted(filter(_SAFE_NAME.fullmatch, names))


@add_completion_class
class _Bash(BashComplete):
    """Bash splits `0:3` and `--kernel=add` into three words each, and replaces only the last."""

    _kept = ""

    def get_completion_args(self) -> tuple[list[str], str]:
        args, incomplete = super().get_completion_args()
        words: list[str] = []
        for word in (*args, incomplete):
            if words and word and (word == ":" or words[-1].endswith(":")):
                words[-1] += word
            elif word != "=" or not words or not words[-1].startswith("--"):
                words.append(word)
        if incomplete == "=":
            words.append("")
        self._kept = words[-1][: words[-1].rfind(":") + 1] if words[-1] != incomplete else ""
        return words[:-1], words[-1]

    def format_completion(self, item: CompletionItem) -> str:
        return super().format_completion(CompletionItem(item.value.removeprefix(self._kept), item.type))


@add_completion_class
class _Zsh(ZshComplete):
    """Zsh replaces the whole of `--kernel=a`, while Click offers only the value."""

    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        items = super().get_completions(args, incomplete)
        if not (option := re.match("--[^=]+=", incomplete)):
            return items
        return [CompletionItem(option[0] + item.value) if item.type == "plain" else item for item in items]
