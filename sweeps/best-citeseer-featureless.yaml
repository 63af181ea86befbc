# The average of the 3 best trials of `beat-featureless` on citeseer, under a seed that the search never used.
dataset: citeseer
features:
  eigen: {unit_rows: true, k: 16}
model:
  sage: {hidden: 32}
  appnp: {hidden: 32, input_dropout: 0}
  consistency: {hidden: 32, input_dropout: 0, strength: 0.3}
train: {lr: 0.03, weight_decay: [0.001, 0.005], epochs: 150, patience: 40}
evaluate: {split: public, repeats: 10, ensemble: 3}
search:
  seed: 1
  trials: 3
  start:
    - {model: sage, train.weight_decay: 0.001}
    - {model: appnp, train.weight_decay: 0.005}
    - {model: consistency, train.weight_decay: 0.001}
