"""One `run` or `attach`, from the first check to the closed capture.

It is separate from `_record` because it drives `_snapshot`, which builds on `_record`.
"""
