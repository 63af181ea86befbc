dataset: cora
features:
  original:
model:
  gcn: {hidden: [32, 64], layers: 2, dropout: 0.5}
train: {lr: [0.003, 0.01], weight_decay: [5e-4, 5e-3], epochs: 200, patience: null}
evaluate: {split: public, repeats: 10}
search: {method: grid}
