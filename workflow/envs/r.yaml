# The default R. rpy2 and its Python come with it, so that they match.
channels:
  - conda-forge
dependencies:
  - r-base=4.5.3
  - rpy2=3.6.8
  - python=3.12
  - libopenblas=0.3.34
  - r-mass=7.3_66
  - r-matrix=1.7_6
