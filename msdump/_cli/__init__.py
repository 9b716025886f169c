"""The `msdump` command. Each subcommand is a module that handles arguments and printing only."""

import errno
import gc
import importlib
import io
import keyword
import os
import signal
import sys
from typing import NoReturn

import click

from msdump import __version__
from msdump._cli.terminal import say, say_lines, wants_plain_text
from msdump._errors import MsdumpError

_COMMANDS = (
    *("demo", "run", "attach", "ls", "show", "check", "stats", "report", "replay", "try", "diff", "export"),
    *("import", "kernel", "config", "completion", "doctor", "sim", "manual"),
)
# Their errors may hold the lines of a compiler or a runtime. In any other, a line break comes from the input.
_QUOTE_OTHER_TOOLS = ("demo", "run", "attach", "replay", "try", "doctor", "sim")
USAGE_ERROR = 2
COMPLETION_VARIABLE = "_MSDUMP_COMPLETE"


class _Commands(click.Group):
    """Imports a command when it is used, so that `run` does not wait for NumPy."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        name = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        if ctx.resilient_parsing:
            from msdump._cli.completion import complete_from_capture

            complete_from_capture(command)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            import difflib

            for similar in difflib.get_close_matches(args[0][:100].lower(), _COMMANDS, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {similar!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except MsdumpError as error:
            (say_lines if ctx.invoked_subcommand in _QUOTE_OTHER_TOOLS else say)(f"error: {error}")
            ctx.exit(getattr(error, "exit_status", USAGE_ERROR))
        except MemoryError:
            say("error: msdump ran out of memory. If the input is small, it may be damaged")
            ctx.exit(USAGE_ERROR)
        # Click would exit with 1 for these, which means "different" here.
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except OSError as error:
            _exit_after(error)


def _exit_after(error: OSError) -> NoReturn:
    if error.errno != errno.EPIPE:
        say(f"error: {error}")
    # Otherwise Python fails again, and loudly, when it flushes stdout.
    os._exit(128 + signal.SIGPIPE if error.errno == errno.EPIPE else USAGE_ERROR)


@click.group(
    cls=_Commands,
    epilog="Run `msdump manual` to read the manual, or `msdump COMMAND --help` for the options of a command.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="msdump")
def _msdump() -> None:
    """Capture Ascend kernel launches from an unmodified program, and replay them offline."""
    if not gc.isenabled():
        # What the imports made lives until the end, so no collection needs to look at it.
        gc.freeze()
        gc.enable()


def main() -> None:
    # A locale such as GBK has no µ, and names may hold anything.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
    if COMPLETION_VARIABLE in os.environ:
        # It replaces Click's completers for bash and zsh.
        importlib.import_module(f"{__name__}.completion")
    try:
        _msdump(prog_name="msdump", complete_var=COMPLETION_VARIABLE, color=False if wants_plain_text() else None)
    except OSError as error:
        # Help and usage errors are printed outside any command.
        _exit_after(error)
