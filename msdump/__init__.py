"""Capture Ascend kernel launches and replay them offline."""
