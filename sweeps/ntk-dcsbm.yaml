# Do the NTK paper's findings hold on a DC-SBM, in the kernel and in trained GCNs alike? Is row normalisation better
# than symmetric, does accuracy fall with depth, and is linear as good as ReLU? Needs no download.
# For what skips keep, run it with --set name=ntk-dcsbm-pc --set model.gntk.skip=pc --set model.gcn.skip=pc
name: ntk-dcsbm
dataset: {dcsbm: {nodes: 600, p: 0.6, q: 0.4, degree: 50}}  # Weak enough that no score saturates.
features: one_hot
model:
  gntk: {norm: [row, sym], activation: [linear, relu], layers: [16, 8, 4, 2], ridge: [1e-8, 1e-6, 1e-4, 1e-2]}
  gcn: {norm: [row, sym], activation: [linear, relu], layers: [16, 8, 4, 2]}
evaluate: {split: holdout, fractions: [0.1, 0.3, 0.6], repeats: 5}
compare: [model, model.norm, model.activation, model.layers]
search: {method: grid, scheduler: none}
