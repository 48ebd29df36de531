"""What runs inside the worker processes.

`protocol`, `node`, `start` and `r_runtime` also run under the Python that belongs to R, so they import only the
standard library and rpy2.
"""
