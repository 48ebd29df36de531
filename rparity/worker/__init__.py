"""What runs inside a side's processes.

rparity is not installed there. R's Python (3.9 or later) has only rpy2, and the port's (3.10 or later) only NumPy and
pandas, so nothing here imports any other package.
"""
