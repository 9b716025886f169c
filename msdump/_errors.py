"""The exceptions for problems that the user can fix."""


class MsdumpError(Exception):
    """Its message names the cause and the fix, and is shown without a traceback."""


class CannotReplay(MsdumpError):
    """One launch cannot be replayed. Other launches of the capture may still replay."""
