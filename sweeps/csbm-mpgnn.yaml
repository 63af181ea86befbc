# Does one configuration of MPGNN serve graphs from heterophilic (phi = -1) to homophilic (phi = 1)?
# Our reconstruction with its defaults, on the sparse split of the contextual stochastic block model.
dataset: {csbm: {phi: [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1]}}
features: original
model: mpgnn
evaluate: {split: public, repeats: 10}
