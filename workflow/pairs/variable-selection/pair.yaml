title: Variable selection
description: >-
  Which predictors belong in a linear regression: every subset weighed exactly, or sampled by MCMC when there are too
  many or δ² is random, with coefficients and predictions averaged over the models. From Arnaud Doucet's lecture on
  Bayesian model selection (Stat 535C, University of British Columbia).
reference: {file: ../../../rscripts/variable_selection.R}
port: {file: port.py}
parameters:
  response: y           # every other column is a predictor
  prior: g              # g, ridge, or random (ridge with δ² ~ InverseGamma(hyper_shape, hyper_scale))
  g: n                  # a number, or n for the number of rows
  delta2: 1
  nu0: 2
  gamma0: 2
  hyper_shape: 2
  hyper_scale: 2
  intercept: true
  model_prior: uniform  # uniform, bernoulli (probability) or beta-binomial (a, b)
  probability: 0.5
  a: 1
  b: 1
  forced: []
  max_size: 2000
  method: auto          # exact, mcmc, or auto: exact up to 65,536 models, as R takes seconds for those
  sweeps: 1000          # of each chain in R; pyimpl's are faster, and four times as long
seed: 6
datasets:
  - {name: us-crime, r: "replace(log(MASS::UScrime), 'So', MASS::UScrime['So'])", show: true}
  - {name: mtcars, r: "datasets::mtcars", parameters: {response: mpg}}
  - name: mtcars-random-delta2
    r: "as.data.frame(scale(datasets::mtcars))"
    parameters: {response: mpg, prior: random, nu0: 1, gamma0: 0.1, hyper_scale: 1, sweeps: 2000}
    show: true
  - {name: typical, simulate: "simulate.py:typical", count: 100}
  - {name: as-printed, simulate: "simulate.py:as_printed", count: 10}
  - {name: pure-noise, simulate: "simulate.py:pure_noise", count: 5}
  - {name: overwhelming, simulate: "simulate.py:overwhelming", count: 1}
  - {name: offset, simulate: "simulate.py:offset", count: 6}
  - {name: collinear, simulate: "simulate.py:collinear", count: 6}
  - {name: more-variables-than-rows, simulate: "simulate.py:more_variables_than_rows", count: 8}
  - {name: sampled, simulate: "simulate.py:sampled", count: 10}
  - {name: too-many-to-list, simulate: "simulate.py:too_many_to_list", count: 1}
quantities:
  estimated: {monte_carlo: true}  # all that a sampler gives; from enumeration, a mean size with no error
story: story.py
