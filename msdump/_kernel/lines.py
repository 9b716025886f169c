"""Whether a kernel has source lines for profilers and debuggers, and how to get them."""

from msdump._kernel.names import variant_of

ADD_LINES_BY_HAND = "add -g to the options of the compiler that built it"


def describe_lines(
    kernel: str, present: bool | None, launch: str = "CAPTURE LAUNCH", operator: str | None = None
) -> str | None:
    """`launch` is how a command line names a launch of the kernel."""
    if present is None:
        return None
    if present:
        return "yes"
    if operator is None and variant_of(kernel) is None:
        return f"no; {ADD_LINES_BY_HAND}"
    return (
        f"no; `msdump export {launch} --to opc --debug -o FOLDER` writes the command that rebuilds it with line "
        "information"
    )
