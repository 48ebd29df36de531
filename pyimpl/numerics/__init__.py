"""Kernels that keep their accuracy where the textbook formulas cancel or underflow."""
