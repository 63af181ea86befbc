# Cui et al. (2022): without its attributes, which artificial features serve a citation graph? The paper says positional ones.
dataset: cora
features:
  random: {dim: 128}
  one_hot: {dim: 128}
  eigen: {k: [32, 64, 128]}
  deepwalk: {dim: 64}
  shared:
  degree:
  degree_buckets:
  pagerank:
model:
  sage: {aggr: [mean, sum], hidden: 64, layers: 2, dropout: 0.5}
train: {lr: [0.003, 0.01], weight_decay: 5e-3}
evaluate: {split: public, repeats: 10}
compare: [features, model.aggr]
search: {method: grid}
