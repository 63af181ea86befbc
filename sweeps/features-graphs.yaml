# Cui et al. (2022): which artificial features serve graph classification? `original` is n/a on the IMDB sets.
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
train: {lr: [1e-3, 1e-2], weight_decay: 0, batch_size: 32, epochs: 100, patience: 30}
evaluate: {split: kfold, repeats: 10}
compare: [features, model.aggr]
search: {method: grid}
