title: loo against ArviZ
reference: {file: reference.R, packages: [loo]}
port: port.py
datasets:
  - {simulate: simulate.py, count: 20}
quantities:
  se_loo:
    known_difference: ArviZ 0.23 divides the variance over observations by n, and loo by n - 1.
    up_to: 0.07
  p_waic:
    known_difference: ArviZ 0.23 divides the variance over draws by S, and loo by S - 1.
    up_to: 0.003
  elpd_waic:
    known_difference: It subtracts p_waic, and so inherits that difference.
    up_to: 0.001
