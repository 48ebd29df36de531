title: Hypothesis tests
description: >-
  Three Bayesian tests of a coin (one half against the other, a point against an interval, and two beta priors), and
  the paradox that a vague prior makes the null win whatever the data. From Arnaud Doucet's lecture on Bayesian model
  selection (Stat 535C, University of British Columbia).
reference:
  file: ../../../rscripts/hypothesis_tests.R
  inputs: [y, n, theta0, alpha0, beta0, alpha1, beta1, prior_odds, xi, tau2]
  # b10, not its log: with as many heads as tails the log is exactly 0, and each side returns its own rounding of that.
  outputs: [log_evidence, b10, probability_h1, log_cpo, predicted, x, log_b10_by_tau2]
port: {file: port.py}
parameters:
  theta0: 0.5
  alpha0: 10
  beta0: 10
  alpha1: 1
  beta1: 1
  prior_odds: 1
  xi: 0
  tau2: [0.01, 1, 10, 100, 1.0e+4, 1.0e+8]
columns: {y: response, n: trials}
seed: 4
datasets:
  - {name: lecture, file: lecture.csv, show: true}
  - name: berkeley-admissions
    r: >-
      data.frame(y = as.integer(datasets::UCBAdmissions["Admitted", , "A"]),
      n = as.integer(colSums(datasets::UCBAdmissions[, , "A"])))
  - {name: typical, simulate: "simulate.py:typical", count: 130}
  - {name: no-heads, simulate: "simulate.py:no_heads", count: 15}
  - {name: all-heads, simulate: "simulate.py:all_heads", count: 15}
  - {name: balanced, simulate: "simulate.py:balanced", count: 10}
  - {name: large-counts, simulate: "simulate.py:large_counts", count: 15}
  - {name: tiny-tails, simulate: "simulate.py:tiny_tails", count: 15}
  - {name: lopsided, simulate: "simulate.py:lopsided", count: 10}
story: story.py
