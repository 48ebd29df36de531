"""Aligning two results, judging their values, and keeping the tally."""
