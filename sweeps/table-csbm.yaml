# Wu et al. (2024), the cSBM table: our reconstruction of MPGNN and its six baselines, with one configuration a cell.
# `csbm-table` searches each cell's learning rate and weight decay too, in ten times the time.
dataset: {csbm: {phi: [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1]}}
features: original
model:
  mpgnn:
  gprgnn: {init: random, input_dropout: 0}
  appnp: {input_dropout: 0}
  mlp:
  gcn:
  gat: {input_dropout: 0}
  jknet:
train: {lr: 0.01, weight_decay: 5e-4, epochs: 200, patience: 30, select: loss}
evaluate: {split: public, repeats: 5, also_report: [mean_fold_max]}
compare: [model]
search: {method: grid}
