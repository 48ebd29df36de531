format: 1
name: stored
reference: {file: reference.R, function: run, version: "4.5.3"}
port: port.py:run
parameters: {scale: 2}
args: {weights: {r: "matrix(c(1, 0.5), 1)"}}
seed: 7
datasets:
  - {file: table.csv, separator: ";", decimal: ","}
  - {name: drawn, r: "data.frame(x = cars$speed[1:6], g = factor(c('b', 'a'), c('b', 'a')))"}
  - {name: other, file: table.csv, parameters: {scale: 3}}
names: {total: sum}
quantities:
  sd: {rtol: 1e-6, reason: An example.}
  levels: {invariance: order}
  biased: {known_difference: Another divisor., up_to: 0.5}
  noise: {monte_carlo: true}
