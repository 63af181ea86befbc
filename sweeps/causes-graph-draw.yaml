# The spreads in `table-csbm` are over splits of one graph for each phi. How much does another draw of the graph matter?
dataset: {csbm: {phi: [-0.75, 0, 0.75, 1], seed: [1, 2, 3]}}
features: original
model: [gcn, jknet]
train: {lr: 0.01, weight_decay: 5e-4, epochs: 200, patience: 30, select: loss}
evaluate: {split: public, repeats: 2}
compare: [model]
search: {method: grid}
