# The average of the 5 best trials of `beat-airports` on airports-brazil, under a seed that the search never used.
# Its score is optimistic: a new seed only reshuffles the items that chose it.
dataset: airports-brazil
features:
  structure+netmf: {use: concat, structure: , netmf: {unit_rows: true, dim: 16, window: 5}}
  structure+degree_buckets: {use: concat, structure: , degree_buckets: {buckets: 16}}
  structure:
model:
  mlp: {layers: 3}
  sage-1: {use: sage, layers: 1, head: linear}
  sage-2: {use: sage, head: linear}
train: {lr: [0.03, 0.01], weight_decay: [0.0005, 0.005], epochs: 200, patience: 50, select: metric}
evaluate: {split: random, fractions: [0.6, 0.2, 0.2], repeats: 10, ensemble: 5}
search:
  seed: 1
  trials: 5
  start:
    - {features: structure+netmf, model: mlp, train.lr: 0.03, train.weight_decay: 0.0005}
    - {features: structure+degree_buckets, model: sage-1, train.lr: 0.01, train.weight_decay: 0.0005}
    - {features: structure+degree_buckets, model: mlp, train.lr: 0.01, train.weight_decay: 0.005}
    - {features: structure+degree_buckets, model: mlp, train.lr: 0.01, train.weight_decay: 0.0005}
    - {features: structure, model: sage-2, train.lr: 0.03, train.weight_decay: 0.005}
