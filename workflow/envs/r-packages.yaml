# Versions used with the default R when a pair asks for one of these packages and names no version.
channels:
  - conda-forge
dependencies:
  - r-bayesfactor=0.9.12_4.8
  - r-bms=0.3.5
  - r-bridgesampling=1.2_1
  - r-lintr=3.3.0_1
  - r-loo=2.9.0
  - r-survival=3.8_12
