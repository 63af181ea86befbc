# The airport networks. Cui et al. (2022), who tune on the nodes that they report, have 69.1, 76.4 and 61.2.
# The search is random and stops nothing early, so no split's choice depends on another split's nodes.
dataset: [airports-usa, airports-brazil, airports-europe]
features:
  structure:
  structure+eigen: {use: concat, structure: , eigen: {k: [8, 16, 32], matrix: adjacency}}
  structure+netmf: {use: concat, structure: , netmf: {dim: [16, 64], window: [1, 5], unit_rows: true}}
  structure+buckets: {use: concat, structure: , degree_buckets: {buckets: 16}}
model:
  sage: {layers: [1, 2], hidden: 64, head: linear, dropout: [0.2, 0.5]}
  mlp: {layers: [2, 3], hidden: 64, dropout: [0.2, 0.5]}
train: {lr: [0.01, 0.03], weight_decay: [5e-4, 5e-3], epochs: 200, patience: 50, select: [metric, loss]}
evaluate: {split: random, fractions: [0.6, 0.2, 0.2], repeats: 10, ensemble: 10, test: false}
search: {method: random, trials: 48}
