"""Getting an R, with the Python and rpy2 that belong to it."""
