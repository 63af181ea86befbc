dataset: karate
features:
  eigen: {k: 2}
  degree_buckets:
model:
  sage: {hidden: 4}
  gcn: {hidden: 4}
train: {lr: {min: 0.01, max: 0.1}, epochs: 20}
evaluate: {split: random, repeats: 2, ensemble: 2}
compare: [model]
search: {trials: 2, scheduler: none}
