title: Polynomial order
description: >-
  The evidence and probability of each order of a polynomial regression, with the prior's δ² fixed, vague or random,
  and predictions averaged over the orders. From Arnaud Doucet's lecture on Bayesian model selection (Stat 535C,
  University of British Columbia).
reference:
  file: ../../../rscripts/polynomial_order.R
  inputs: [x, y, max_order, delta2, nu0, gamma0, standardize, vague, hyper_shape, hyper_scale]
  outputs:
    - log_evidence
    - probability
    - best
    - coefficients
    - coefficient_sd
    - probability_order_0
    - log_evidence_random
    - probability_random
    - averaged
    - from_best
    - log_pml
    - standardized
    - log_bf_line
port: {file: port.py}
parameters:
  max_order: 5
  delta2: 1
  nu0: 2
  gamma0: 2
  standardize: true
  vague: [100, 1.0e+6, 1.0e+12]
  hyper_shape: 2
  hyper_scale: 10
columns: {x: predictor, y: response}
seed: 5
datasets:
  - {name: lecture, file: lecture.csv, parameters: {max_order: 9, standardize: false}, show: true}
  - {name: cars, r: "data.frame(x = datasets::cars$speed, y = datasets::cars$dist)", show: true}
  - {name: pressure, r: "data.frame(x = datasets::pressure$temperature, y = datasets::pressure$pressure)"}
  - {name: typical, simulate: "simulate.py:typical", count: 160}
  - {name: pure-noise, simulate: "simulate.py:pure_noise", count: 10}
  - {name: more-terms-than-rows, simulate: "simulate.py:more_terms_than_rows", count: 10}
  - {name: repeated-x, simulate: "simulate.py:repeated_x", count: 10}
  - {name: degree-12, simulate: "simulate.py:degree_12", count: 10}
story: story.py
