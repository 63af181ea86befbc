# Why are some baselines of `table-csbm` below the paper's? Longer training at a higher rate, and APPNP's alpha searched.
dataset: {csbm: {phi: [-1, -0.75, -0.5, -0.25, 0, 0.75, 1]}}
features: original
model:
  gprgnn: {init: random, input_dropout: 0}
  appnp: {alpha: [0.1, 0.9], input_dropout: 0}
  gcn: {input_dropout: 0}
  jknet:
train: {lr: 0.05, weight_decay: 5e-4, epochs: 500, patience: 200, select: metric}
evaluate: {split: public, repeats: 2, also_report: [mean_fold_max]}
compare: [model]
search: {method: grid}
