"""Pairing up two results, and judging their values."""
