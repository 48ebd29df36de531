title: lm and t.test against statsmodels and SciPy
reference: reference.R
port: port.py
datasets:
  - {name: mtcars, r: "with(datasets::mtcars, data.frame(y = mpg, x = wt, group = letters[cyl / 2 - 1]))"}
  - {simulate: simulate.py, count: 50}
coefficient_names: true
ignore: [fit.df, welch.stderr]
quantities:
  aic:
    known_difference: R counts the error variance as a parameter and statsmodels does not, so R's is larger by 2.
    up_to: 0.05
  bic:
    known_difference: For the same reason, R's is larger by log n.
    up_to: 0.05
  default_p:
    known_difference: By default t.test is Welch's test, while ttest_ind pools the variances.
