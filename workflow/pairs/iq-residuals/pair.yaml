title: IQ residuals
description: >-
  Repeated normal scores of known variance, each predicted from the subject's other scores: residuals, conditional
  predictive ordinates and the pseudo marginal likelihood. R refits for every score; Python uses closed forms. From
  Eric F. Lock's lecture "More on Model Comparison and Assessment" (PUBH 8442, University of Minnesota).
reference:
  file: ../../../rscripts/iq_residuals.R
  inputs: [y, subject, prior_mean, tau2, sigma2]
  outputs:
    - predicted
    - variance
    - residual
    - standardized
    - cpo
    - log_pml
    - first_subject
    - log_pseudo_bf
    - p_chi_square
    - p_chi_square_se
port: {file: port.py}
parameters: {prior_mean: 100, tau2: 225, sigma2: 64}
columns: {y: response, subject: group}
seed: 2
datasets:
  - {name: lecture, simulate: "simulate.py:lecture", count: 1, show: true}
  - {name: misspecified, simulate: "simulate.py:misspecified", count: 1, show: true}
  - name: morley
    r: "data.frame(y = datasets::morley$Speed, subject = datasets::morley$Expt)"
    parameters: {prior_mean: 850, tau2: 1200, sigma2: 5500}
    show: true
  - {name: typical, simulate: "simulate.py:typical", count: 120}
  - {name: single-scores, simulate: "simulate.py:single_scores", count: 20}
  - {name: all-zeros, simulate: "simulate.py:all_zeros", count: 10}
  - {name: offset, simulate: "simulate.py:offset", count: 25}
  - {name: tiny-tails, simulate: "simulate.py:tiny_tails", count: 25}
quantities:
  p_chi_square: {monte_carlo: true}
story: story.py
