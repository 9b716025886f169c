"""The public classes. Each is a thin view of an object in `_stored`, whose own names may change."""
