dataset: {csbm: {phi: 0.5}}
features:
  original:
model:
  appnp: {hidden: 64, layers: 10, alpha: [0.1, 0.2], dropout: 0.5, input_dropout: 0}
train: {lr: [0.01, 0.05], weight_decay: 5e-4, epochs: 125, select: metric, patience: null}
evaluate: {split: public, repeats: 10}
search: {method: grid}
