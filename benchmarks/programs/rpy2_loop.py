"""The peer: what a porter writes by hand."""

import sys

import numpy as np
from port import run
from rpy2 import robjects
from rpy2.robjects import pandas2ri
from simulate import simulate

robjects.r.source("reference.R")
reference, rng = robjects.globalenv["run"], np.random.default_rng(1)
converter = robjects.default_converter + pandas2ri.converter
for _ in range(int(sys.argv[1])):
    table = simulate(rng)
    with converter.context():
        converted = robjects.conversion.get_conversion().py2rpy(table)
    expected, found = reference(converted), run(table)
    for name, value in zip(expected.names, expected, strict=True):
        np.testing.assert_allclose(found[name], np.asarray(value), rtol=1e-8)
