# How does MPGNN (our reconstruction) compare with its baselines, from heterophilic graphs (phi = -1) to homophilic
# ones (phi = 1)? Every model chooses its learning rate and weight decay from the grid of Chien et al. (2021), and its
# epoch by validation loss. This is 378 trials and takes hours on two cores; `csbm-mpgnn` is the quick row.
dataset: {csbm: {phi: [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1]}}
features: original
model:
  mpgnn:
  gprgnn:
  appnp:
  mlp: {input_dropout: 0.5}
  gcn:
  gat:
  jknet:
train: {lr: [0.002, 0.01, 0.05], weight_decay: [0, 5e-4], epochs: 200, patience: 50, select: loss}
evaluate: {split: public, repeats: 10}
compare: [model]
search: {method: grid}
