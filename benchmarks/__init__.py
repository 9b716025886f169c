"""Each figure of docs/reference/performance.md, beside its baseline."""
