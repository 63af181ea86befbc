# Why are some cells of `table-positional` below the paper's? The paper's own training, and layers that average the
# neighbours without reading a node's own features.
dataset: [cora, citeseer, pubmed]
features:
  random: {dim: 512}
  one_hot: {dim: 512}
  deepwalk:
  degree:
  original: {normalize: true}
model:
  neighbours_only: {use: gcn, norm: row, self_loops: false, hidden: 32, head: linear, dropout: 0}
train: {lr: 0.01, weight_decay: 0, epochs: 200, patience: 40}
evaluate: {split: random, train_per_class: 20, val: 500, test: 1000, repeats: 5, also_report: [last_epoch, mean_fold_max]}
compare: [features]
search: {method: grid}
