"""`msdump try`: runs a kernel on cases with no host program, and searches for the shapes that break it."""
