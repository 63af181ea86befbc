dataset: actor
features:
  original:
model:
  sage: {aggr: mean, hidden: [48, 96], layers: 3, dropout: 0.3}
train: {lr: 0.005, weight_decay: 1e-4, epochs: 130, patience: null}
evaluate: {split: holdout, repeats: 10}
search: {method: grid}
