# Cui et al. (2022), the table of airport networks. The paper tunes on the 20% that it reports; here another 20% validate.
dataset: [airports-usa, airports-brazil, airports-europe]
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
train: {lr: [0.01, 0.03], epochs: 200, patience: 80}
evaluate: {split: random, fractions: [0.6, 0.2, 0.2], repeats: 10, also_report: [last_epoch, max_mean_curve, mean_fold_max]}
compare: [features, model.aggr]
search: {method: grid}
