"""Data sets: read or simulated once, and handed to both sides as the same bytes."""
