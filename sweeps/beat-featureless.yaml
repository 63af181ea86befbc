# How well can the citation graphs be classified without their attributes? Cui et al. (2022): 75.3, 46.8 and 74.0.
dataset: [cora, citeseer, pubmed]
features:
  netmf: {dim: [32, 64, 128], window: [5, 10], smooth: [0, 10], unit_rows: true}
  eigen: {k: [16, 32, 64], unit_rows: [false, true]}
  netmf+eigen: {use: concat, netmf: {dim: [32, 64], window: 5, smooth: 10, unit_rows: true}, eigen: {k: [16, 32], unit_rows: true}}
model:
  mlp: {layers: 1}
  sage: {hidden: 32}
  consistency: {hidden: 32, input_dropout: [0, 0.3], strength: [0.01, 0.3, 1]}
train: {lr: 0.03, weight_decay: {min: 1e-4, max: 1e-2, log: true}, epochs: 150, patience: 40}
evaluate: {split: public, repeats: 2, ensemble: 3, test: false}
search: {method: bayes, trials: 40, scheduler: none}
