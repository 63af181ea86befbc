dataset: dblp
features:
  eigen: {k: [32]}
model:
  sage: {aggr: mean, hidden: 64, layers: 2, dropout: 0.5}
train: {lr: [0.01, 0.03], weight_decay: 0, epochs: 110, patience: null}
evaluate: {split: random, repeats: 10}
search: {method: grid}
