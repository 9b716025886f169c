"""Builds and checks the wheels. None of this is installed."""
