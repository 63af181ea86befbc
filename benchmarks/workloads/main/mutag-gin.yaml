dataset: mutag
features:
  original:
model:
  gin: {hidden: [32, 64], layers: [3, 5], dropout: [0, 0.5]}
train: {lr: [0.001, 0.01], weight_decay: 0, batch_size: 32, epochs: 110, patience: null}
evaluate: {split: kfold, repeats: 10}
search: {method: grid}
