# The cSBM row, where MPGNN (Wu et al., 2024) averages 83.8. Where edges say little, the noise in 2,000 attributes
# hides their signal from 124 labels, and principal components recover it.
dataset: {csbm: {phi: [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1]}}
features:
  original:
  pca: {dim: 1}
  both: {use: concat, original: , pca: {dim: 1}}
model:
  mpgnn: {hidden: 16, dropout: 0}
train: {lr: 0.01, epochs: 80, patience: 15}
evaluate: {split: public, repeats: 10, test: false}
search: {method: grid}
