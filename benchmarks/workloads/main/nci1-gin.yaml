dataset: nci1
features:
  original:
model:
  gin: {hidden: 64, layers: 3, dropout: 0.5}
train: {lr: [0.001, 0.003], weight_decay: 0, batch_size: 32, epochs: 32, patience: null}
evaluate: {split: kfold, repeats: 10}
search: {method: grid}
