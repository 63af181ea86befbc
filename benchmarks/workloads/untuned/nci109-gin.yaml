dataset: nci109
features:
  original:
model:
  gin: {hidden: 48, layers: 4, dropout: 0.2}
train: {lr: [0.002, 0.01], weight_decay: 0, batch_size: 128, epochs: 45, patience: null}
evaluate: {split: random, repeats: 10}
search: {method: grid}
