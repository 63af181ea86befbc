# Cui et al. (2022), the table of graph classification, with one configuration a cell. The IMDB sets have no attributes.
dataset: [mutag, proteins, imdb-binary, imdb-multi]
features:
  random: {dim: 50}
  one_hot: {dim: 64}
  eigen: {k: 50}
  deepwalk: {dim: 50}
  shared:
  degree:
  pagerank:
  original:
model:
  sage: {aggr: [mean, sum], hidden: 32, layers: 3, dropout: 0, pool: max}
train: {lr: 3e-3, weight_decay: 0, batch_size: 64, epochs: 100, patience: 20}
evaluate: {split: kfold, repeats: 10, also_report: [mean_fold_max]}
compare: [features, model.aggr]
search: {method: grid}
