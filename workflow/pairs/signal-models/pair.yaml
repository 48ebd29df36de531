title: Signal models
description: >-
  White noise against an autoregression against sinusoids of unknown frequencies, all scoring the same observations.
  The frequencies are integrated out by Monte Carlo, and bridge sampling is tried on the autoregression. From Arnaud
  Doucet's lecture on Bayesian model selection (Stat 535C, University of British Columbia).
reference:
  file: ../../../rscripts/signal_models.R
  inputs: [x, ar_order, sinusoids, delta2, nu0, gamma0, standardize, vague, particles, grid, draws]
  outputs: [log_white, log_ar, estimated]
port: {file: port.py}
parameters:
  ar_order: 2
  sinusoids: 3
  delta2: 1
  nu0: 2
  gamma0: 2
  standardize: true
  vague: [1000]   # further values of δ²
  particles: 128  # the effort on the frequencies; the errors fall with its square root
  grid: 0         # cells an axis of R's dense grids over one and two frequencies; 0 for none
  draws: 2000     # for bridge sampling
columns: {x: response}
seed: 7
datasets:
  - {name: lecture, file: lecture.csv, parameters: {grid: 800}, show: true}
  - {name: lynx, r: "data.frame(x = log10(as.numeric(datasets::lynx)))", parameters: {grid: 1600}, show: true}
  - {name: sinusoids, simulate: "simulate.py:sinusoids", count: 12}
  - {name: autoregression, simulate: "simulate.py:autoregression", count: 6}
  - {name: white-noise, simulate: "simulate.py:white_noise", count: 6}
  - {name: close-frequencies, simulate: "simulate.py:close_frequencies", count: 4}
  - {name: at-the-edges, simulate: "simulate.py:at_the_edges", count: 4}
quantities:
  # R's importance sampler has much the smaller error, so the port's is bounded outright and not by R's.
  estimated.log_sinusoids: {monte_carlo: true, max_standard_error: 0.15}
  estimated.probability: {monte_carlo: true, max_standard_error: 0.04}
  estimated: {monte_carlo: true}  # log_bridge; and log_one_and_two, which is R's dense grid against Python's sampler
story: story.py
