# Cui et al. (2022), the table of citation graphs: GraphSAGE on each artificial feature, and on the real attributes.
# As in the paper, each of five repeats draws its own 20 training nodes a class, 500 for validation and 1,000 for test.
dataset: [cora, citeseer, pubmed]
features:
  random: {dim: 256}
  one_hot: {dim: 128}
  eigen: {k: [32, 128]}
  deepwalk: {dim: 64}
  shared:
  degree:
  pagerank:
  original:
model:
  sage: {aggr: [mean, sum], hidden: 32, layers: 2, dropout: 0.5}
train: {lr: 0.01, weight_decay: [5e-4, 5e-2], epochs: 200, patience: 50}
evaluate: {split: random, train_per_class: 20, val: 500, test: 1000, repeats: 5, also_report: [last_epoch, mean_fold_max]}
compare: [features, model.aggr]
search: {method: grid}
