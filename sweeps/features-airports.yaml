# Cui et al. (2022): which artificial features serve an airport network? The paper says structural ones.
dataset: airports-usa # Or: --set 'dataset=[airports-brazil, airports-europe]' --set name=other-airports
features:
  random: {dim: 64}
  one_hot: {dim: 64}
  eigen: {k: 32, matrix: adjacency}
  deepwalk: {dim: 64}
  shared:
  degree:
  degree_buckets: {buckets: [8, 16, 32]}
  pagerank:
model:
  sage: {aggr: [mean, sum], hidden: 32, layers: 2, head: linear, dropout: 0}
train: {lr: [0.01, 0.03], epochs: 300}
evaluate: {split: random, fractions: [0.6, 0.2, 0.2], repeats: 10}
compare: [features, model.aggr]
search: {method: grid}
