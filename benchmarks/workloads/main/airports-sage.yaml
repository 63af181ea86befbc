dataset: airports-usa
features:
  degree_buckets: {buckets: [8, 32]}
model:
  sage: {aggr: [mean, sum], hidden: 64, layers: 2, dropout: [0.2, 0.5]}
train: {lr: [0.003, 0.01], weight_decay: [0, 5e-4], epochs: 250, patience: null}
evaluate: {split: random, repeats: 10}
search: {method: grid}
