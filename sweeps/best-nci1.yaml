# The average of the 2 best trials of `beat-graphs` on nci1, under a seed that the search never used.
# Its score is optimistic: a new seed only reshuffles the items that chose it.
dataset: nci1
features:
  subtrees:
model:
  mlp-1: {use: mlp, hidden: 32, layers: 1}
  mlp-2: {use: mlp, hidden: 32, layers: 1, pool: sum}
train: {lr: 0.005, weight_decay: 0.001, batch_size: 128, epochs: 50, patience: 12}
evaluate: {split: kfold, repeats: 10, ensemble: 2}
search:
  seed: 1
  trials: 2
  start:
    - {model: mlp-1}
    - {model: mlp-2}
