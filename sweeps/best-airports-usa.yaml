# The average of the 5 best trials of `beat-airports` on airports-usa, under a seed that the search never used.
# Its score is optimistic: a new seed only reshuffles the items that chose it.
dataset: airports-usa
features:
  structure+netmf-1: {use: concat, structure: , netmf: {unit_rows: true, window: 5}}
  structure+netmf-2: {use: concat, structure: , netmf: {unit_rows: true, dim: 16, window: 1}}
  structure+eigen-1: {use: concat, structure: , eigen: {k: 16, matrix: adjacency}}
  structure+eigen-2: {use: concat, structure: , eigen: {matrix: adjacency}}
model:
  sage-1: {use: sage, dropout: 0.2, head: linear}
  mlp: {layers: 3, dropout: 0.2}
  sage-2: {use: sage, layers: 1, dropout: 0.2, head: linear}
train: {lr: [0.01, 0.03], weight_decay: [0.005, 0.0005], epochs: 200, patience: 50, select: metric}
evaluate: {split: random, fractions: [0.6, 0.2, 0.2], repeats: 10, ensemble: 5}
search:
  seed: 1
  trials: 5
  start:
    - {features: structure+netmf-1, model: sage-1, train.lr: 0.01, train.weight_decay: 0.005}
    - {features: structure+netmf-2, model: sage-1, train.lr: 0.03, train.weight_decay: 0.0005}
    - {features: structure+eigen-1, model: sage-1, train.lr: 0.01, train.weight_decay: 0.005}
    - {features: structure+netmf-2, model: mlp, train.lr: 0.03, train.weight_decay: 0.005}
    - {features: structure+eigen-2, model: sage-2, train.lr: 0.03, train.weight_decay: 0.005}
