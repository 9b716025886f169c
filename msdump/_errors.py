"""The one exception that stands for a problem the user can fix."""


class MsdumpError(Exception):
    """Its message names the cause and the fix, and is shown without a traceback."""


class CannotReplay(MsdumpError):
    """About one launch, so others may still replay."""
