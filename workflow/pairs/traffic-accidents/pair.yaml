title: Traffic accidents
description: >-
  Poisson counts under a gamma prior (M1) and an improper flat one (M2), compared by fractional, partial, intrinsic
  and pseudo Bayes factors, and checked by predictive p-values. From Eric F. Lock's lecture "More on Model Comparison
  and Assessment" (PUBH 8442, University of Minnesota).
reference:
  file: ../../../rscripts/traffic_accidents.R
  inputs: [y, shape, rate, fractions, rates, draws]
  outputs:
    - log_bf
    - bf
    - log_bf_by_fraction
    - log_bf_by_rate
    - log_partial
    - log_intrinsic
    - standardized
    - log_pml
    - log_pseudo_bf
    - p_train_test
    - p_chi_square
    - p_chi_square_se
port: {file: port.py}
parameters:
  shape: 3
  rate: 2
  fractions: [0.1, 0.25, 0.5, 0.9]
  rates: [0.25, 0.5, 1, 2, 4, 8]
  draws: 2000
columns: {y: response}
seed: 1
datasets:
  - {name: lecture, file: lecture.csv, show: true}
  - {name: discoveries, r: "data.frame(y = as.integer(datasets::discoveries))", show: true}
  - {name: insect-sprays, r: "data.frame(y = datasets::InsectSprays$count)"}
  - {name: typical, simulate: "simulate.py:typical", count: 120}
  - {name: all-zeros, simulate: "simulate.py:all_zeros", count: 15}
  - {name: large-counts, simulate: "simulate.py:large_counts", count: 25}
  - {name: overdispersed, simulate: "simulate.py:overdispersed", count: 25}
  - {name: tiny-tails, simulate: "simulate.py:tiny_tails", count: 15}
quantities:
  log_bf: &log_factor
    atol: 1.0e-10
    reason: >-
      Large counts swamp both priors, so the log is nearly 0 and is a difference of much larger terms.
      1e-10 in the log is a relative 1e-10 in the factor itself.
  log_bf_by_fraction: *log_factor
  log_bf_by_rate: *log_factor
  log_partial: *log_factor
  log_intrinsic: *log_factor
  log_pseudo_bf: *log_factor
  p_chi_square: {monte_carlo: true}
story: story.py
