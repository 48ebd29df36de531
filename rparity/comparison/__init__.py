"""From two results to a verdict."""
