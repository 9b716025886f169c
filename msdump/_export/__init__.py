"""Writes launches in other tools' formats."""
