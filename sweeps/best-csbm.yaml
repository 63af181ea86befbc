# The one configuration of `beat-csbm` that is best over all nine phi, on new graphs and under a new seed.
dataset: {csbm: {phi: [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1], seed: 2}}
features:
  original+pca: {use: concat, original: , pca: {dim: 1}}
model:
  mpgnn: {hidden: 16, dropout: 0}
train: {lr: 0.01, epochs: 80, patience: 15}
evaluate: {split: public, repeats: 10}
search: {seed: 1}
