# A search to schedule: `gnnsearch nightly nightly-example`. Needs no download.
name: nightly-example
dataset:
  dcsbm: {nodes: 600, classes: 4, degree: 12}
  # Your own export instead. Ids keep each node in its set from night to night.
  # {edges: export/edges.csv, nodes: export/nodes.csv, id: id, label: class}
features:
  eigen: {k: {min: 4, max: 32, log: true}}
  degree_buckets:
model:
  sage: {aggr: [mean, sum], hidden: 32}
  gcn: {hidden: 32}
train: {lr: {min: 3e-3, max: 1e-1, log: true}, epochs: 100, patience: 30}
evaluate: {split: holdout, repeats: 5}
search: {method: bayes, trials: 12, minutes: 60, trial_minutes: 10}
nightly: {tolerance: 0.01, keep: 7}
