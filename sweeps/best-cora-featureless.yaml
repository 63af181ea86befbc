# The average of the 3 best trials of `beat-featureless` on cora, under a seed that the search never used.
dataset: cora
features:
  random+eigen-1: {use: concat, random: {smooth: 60, smooth_alpha: 0.01, unit_rows: true, dim: 512}, eigen: {unit_rows: true}}
  random+eigen-2: {use: concat, random: {smooth: 30, smooth_alpha: 0.01, unit_rows: true, dim: 512}, eigen: {unit_rows: true}}
model:
  consistency: {hidden: 32, input_dropout: 0}
train: {lr: [0.03, 0.01], weight_decay: 0.005, epochs: 150, patience: 40}
evaluate: {split: public, repeats: 10, ensemble: 3}
search:
  seed: 1
  trials: 3
  start:
    - {features: random+eigen-1, train.lr: 0.03}
    - {features: random+eigen-1, train.lr: 0.01}
    - {features: random+eigen-2, train.lr: 0.01}
