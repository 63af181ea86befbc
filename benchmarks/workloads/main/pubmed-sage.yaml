dataset: pubmed
features:
  eigen: {k: [32, 64]}
model:
  sage: {aggr: mean, hidden: 64, layers: 2, dropout: 0.5}
train: {lr: [0.003, 0.01], weight_decay: 5e-4, epochs: 170, patience: null}
evaluate: {split: public, repeats: 10}
search: {method: grid}
