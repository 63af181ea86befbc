# The average of the 3 best trials of `beat-citation` on cora, under a seed that the search never used.
dataset: cora
features:
  original: {normalize: true}
model:
  consistency-1: {use: consistency, hidden: 32, layers: 4, alpha: 0.2, input_dropout: 0.7, strength: 1.98}
  consistency-2: {use: consistency, hidden: 32, layers: 4, alpha: 0.2, dropout: 0.2, input_dropout: 0.7, strength: 1.82}
  consistency-3: {use: consistency, hidden: 32, layers: 4, alpha: 0.2, dropout: 0.2, input_dropout: 0.7, strength: 1.62, temperature: 0.35}
train: {lr: 0.02, weight_decay: [0.00105, 0.000434, 0.00138], epochs: 400, patience: 100}
evaluate: {split: public, repeats: 10, ensemble: 3}
search:
  seed: 1
  trials: 3
  start:
    - {model: consistency-1, train.weight_decay: 0.00105}
    - {model: consistency-2, train.weight_decay: 0.000434}
    - {model: consistency-3, train.weight_decay: 0.00138}
