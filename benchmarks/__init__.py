"""Each figure of docs/performance.md, beside its baseline."""
