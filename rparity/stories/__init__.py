"""A pair's own worked examples in the report."""
