dataset: citeseer
features:
  original:
model:
  gcn: {hidden: [16, 128], layers: 3, dropout: 0.3}
train: {lr: [0.005, 0.02], weight_decay: 1e-3, epochs: 115, patience: null}
evaluate: {split: random, fractions: [0.2, 0.2, 0.6], repeats: 10}
search: {method: grid}
