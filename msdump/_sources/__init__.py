"""From a kernel's name to the source of its operator. Files are only read: nothing in them is run."""
