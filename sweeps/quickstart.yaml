# Which artificial features work on a graph without attributes? Needs no download.
name: quickstart
dataset:
  - karate
  - dcsbm: {nodes: 400, classes: 4, degree: 8}
features:
  eigen: {k: [4, 8, 16]}
  degree_buckets: {buckets: [4, 8]}
  random: {dim: [16, 64]}
model:
  sage: {aggr: [mean, sum], hidden: 32}
train: {lr: {min: 3e-3, max: 1e-1, log: true}, epochs: 100, patience: 30}
evaluate: {split: random, fractions: [0.4, 0.2, 0.4], repeats: 5}
compare: [features]
search: {method: bayes, trials: 6}
