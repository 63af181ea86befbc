# Why are some cells of `table-structural` below the paper's? Nearly its 80% of training nodes, no weight decay,
# unscaled PageRank, and layers that average the neighbours without reading a node's own features.
dataset: [airports-usa, airports-brazil, airports-europe]
features:
  random: {dim: 256}
  one_hot: {dim: 256}
  deepwalk:
  degree_buckets: {buckets: 32}
  pagerank: {rescale: false}
model:
  neighbours_only: {use: gcn, norm: row, self_loops: false, hidden: 32, head: linear, dropout: 0}
  sum: {use: sage, aggr: sum, hidden: 32, head: linear, dropout: 0}
train: {lr: 0.01, weight_decay: 0, epochs: 200, patience: null}
evaluate: {split: random, fractions: [0.72, 0.08, 0.2], repeats: 5, also_report: [max_mean_curve, mean_fold_max]}
compare: [features, model]
search: {method: grid}
