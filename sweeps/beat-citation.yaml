# The citation graphs with their attributes. GraphMAE (Hou et al., 2022) has 84.2, 73.4 and 81.1.
dataset: [cora, citeseer, pubmed]
features:
  original: {normalize: true}
model:
  consistency:
    hidden: 32
    layers: [4, 8]
    alpha: [0.05, 0.1, 0.2]
    dropout: [0.2, 0.5]
    input_dropout: [0.3, 0.5, 0.7]
    node_dropout: [0.3, 0.5]
    strength: {min: 0.5, max: 3, log: true}
    temperature: [0.2, 0.35, 0.5]
train: {lr: [0.02, 0.05], weight_decay: {min: 1e-4, max: 1.5e-3, log: true}, epochs: 400, patience: 100}
evaluate: {split: public, repeats: 2, ensemble: 5, test: false}
search: {method: bayes, trials: 24, scheduler: none}
