# Graph classification under the protocol of Errica et al. (2020), whose best are 80.0, 75.8, 72.7 and 49.1.
# The search is a grid, so no fold's choice depends on another fold's graphs.
dataset: [nci1, proteins, imdb-binary, imdb-multi]
features:
  shallow: {use: subtrees, depth: [0, 1]}
  deep: {use: subtrees, depth: 3}
  subtrees+structure: {use: concat, subtrees: {depth: 1}, structure: }
model:
  mlp: {layers: 1, hidden: 32, dropout: 0.5, pool: [sum, mean]}
train: {lr: 5e-3, weight_decay: 1e-3, batch_size: 128, epochs: 50, patience: 12}
evaluate: {split: kfold, repeats: 10, ensemble: 5, test: false}
search: {method: grid}
