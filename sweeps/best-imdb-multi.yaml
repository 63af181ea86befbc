# The average of the 3 best trials of `beat-graphs` on imdb-multi, under a seed that the search never used.
# Its score is optimistic: a new seed only reshuffles the items that chose it.
dataset: imdb-multi
features:
  subtrees: {depth: 0}
  subtrees+structure: {use: concat, subtrees: {depth: 1}, structure: }
model:
  mlp-1: {use: mlp, hidden: 32, layers: 1, pool: sum}
  mlp-2: {use: mlp, hidden: 32, layers: 1}
train: {lr: 0.005, weight_decay: 0.001, batch_size: 128, epochs: 50, patience: 12}
evaluate: {split: kfold, repeats: 10, ensemble: 3}
search:
  seed: 1
  trials: 3
  start:
    - {features: subtrees, model: mlp-1}
    - {features: subtrees+structure, model: mlp-1}
    - {features: subtrees, model: mlp-2}
