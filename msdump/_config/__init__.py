"""The YAML session file, as typed settings."""
