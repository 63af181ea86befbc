# The average of the 3 best trials of `beat-featureless` on pubmed, under a seed that the search never used.
dataset: pubmed
features:
  netmf+eigen-1: {use: concat, netmf: {smooth: 30, unit_rows: true, dim: 32, window: 3}, eigen: {unit_rows: true}}
  netmf+eigen-2: {use: concat, netmf: {smooth: 30, smooth_alpha: 0.02, unit_rows: true, dim: 32, window: 5}, eigen: {unit_rows: true}}
  netmf+eigen-3: {use: concat, netmf: {smooth: 10, unit_rows: true, dim: 32, window: 3}, eigen: {unit_rows: true}}
model:
  consistency: {hidden: 32, input_dropout: 0}
  sage: {hidden: 32}
train: {lr: [0.03, 0.01], weight_decay: [0.0003, 0.001], epochs: 150, patience: 40}
evaluate: {split: public, repeats: 10, ensemble: 3}
search:
  seed: 1
  trials: 3
  start:
    - {features: netmf+eigen-1, model: consistency, train.lr: 0.03, train.weight_decay: 0.0003}
    - {features: netmf+eigen-2, model: sage, train.lr: 0.01, train.weight_decay: 0.0003}
    - {features: netmf+eigen-3, model: consistency, train.lr: 0.01, train.weight_decay: 0.001}
