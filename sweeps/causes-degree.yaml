# Why is `degree` in `table-positional` below the paper's? Its code averages the neighbours' degrees before the first
# layer, which is a third hop.
dataset: [cora, citeseer, pubmed]
features: degree
model:
  neighbours_only: {use: gcn, norm: row, self_loops: false, layers: 3, hidden: 32, head: linear, dropout: 0}
  sum: {use: sage, aggr: sum, layers: 3, hidden: 32, head: linear, dropout: 0}
train: {lr: 0.01, weight_decay: 0, epochs: 200, patience: null}
evaluate: {split: random, train_per_class: 20, val: 500, test: 1000, repeats: 5, also_report: [last_epoch]}
compare: [model]
search: {method: grid}
