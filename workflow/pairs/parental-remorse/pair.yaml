title: Parental remorse
description: >-
  A binomial count under a beta prior: the posterior, the beta-binomial predictive distribution and the exact
  posterior predictive p-value. The rows of a table are pooled. From Eric F. Lock's lecture "More on Model Comparison
  and Assessment" (PUBH 8442, University of Minnesota).
reference:
  file: ../../../rscripts/parental_remorse.R
  inputs: [y, n, a, b]
  outputs: [posterior, predictive, p_value, p_lower, p_two_sided]
port: {file: port.py}
parameters: {a: 1, b: 9}
columns: {y: response, n: trials}
seed: 3
datasets:
  - {name: lecture, file: lecture.csv, show: true}
  - {name: typical, simulate: "simulate.py:typical", count: 110}
  - {name: none, simulate: "simulate.py:none", count: 20}
  - {name: all, simulate: "simulate.py:everyone", count: 20}
  - {name: several-surveys, simulate: "simulate.py:several_surveys", count: 15}
  - {name: large-counts, simulate: "simulate.py:large_counts", count: 15}
  - {name: tiny-tails, simulate: "simulate.py:tiny_tails", count: 20}
story: story.py
