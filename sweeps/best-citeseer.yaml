# The average of the 3 best trials of `beat-citation` on citeseer, under a seed that the search never used.
dataset: citeseer
features:
  original: {normalize: true}
model:
  consistency-1: {use: consistency, hidden: 32, layers: 4, input_dropout: 0.7, node_dropout: 0.3, strength: 2.48, temperature: 0.2}
  consistency-2: {use: consistency, hidden: 32, layers: 4, input_dropout: 0.7, node_dropout: 0.3, strength: 1.3, temperature: 0.2}
  consistency-3: {use: consistency, hidden: 32, layers: 4, alpha: 0.05, node_dropout: 0.3, strength: 2.14}
train: {lr: [0.05, 0.02], weight_decay: [0.00108, 0.000999, 0.00122], epochs: 400, patience: 100}
evaluate: {split: public, repeats: 10, ensemble: 3}
search:
  seed: 1
  trials: 3
  start:
    - {model: consistency-1, train.lr: 0.05, train.weight_decay: 0.00108}
    - {model: consistency-2, train.lr: 0.02, train.weight_decay: 0.000999}
    - {model: consistency-3, train.lr: 0.02, train.weight_decay: 0.00122}
