# lifelines needs an older pandas than rparity may have, so it runs in an environment of its own:
#   python3 -m venv .venv && .venv/bin/pip install -r requirements.txt
#   rparity check survival.yaml --python .venv
name: survival
title: Survival analysis
description: R's survival package against lifelines, on three of survival's own data sets and on simulated trials.
reference: {file: reference.R, packages: [survival]}
port: port.py
datasets:
  - name: lung
    r: "with(survival::lung, list(time = time, event = status == 2, X = cbind(sex = sex - 1, age)))"
  - name: veteran
    r: "with(survival::veteran, list(time = time, event = status == 1, X = cbind(trt = trt - 1, karno, age)))"
  - name: ovarian
    r: "with(survival::ovarian, list(time = futime, event = fustat == 1, X = cbind(rx = rx - 1, age)))"
  - {simulate: simulate.py, count: 30}
