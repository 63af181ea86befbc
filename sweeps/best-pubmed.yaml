# The average of the 3 best trials of `beat-citation` on pubmed, under a seed that the search never used.
dataset: pubmed
features:
  original: {normalize: true}
model:
  consistency-1: {use: consistency, hidden: 32, layers: 8, alpha: 0.05, input_dropout: 0.7, strength: 0.727}
  consistency-2: {use: consistency, hidden: 32, layers: 8, node_dropout: 0.3, strength: 1.2}
  consistency-3: {use: consistency, hidden: 32, layers: 8, node_dropout: 0.3, strength: 0.808, temperature: 0.35}
train: {lr: 0.05, weight_decay: [0.000279, 0.000857, 0.00127], epochs: 400, patience: 100}
evaluate: {split: public, repeats: 10, ensemble: 3}
search:
  seed: 1
  trials: 3
  start:
    - {model: consistency-1, train.weight_decay: 0.000279}
    - {model: consistency-2, train.weight_decay: 0.000857}
    - {model: consistency-3, train.weight_decay: 0.00127}
