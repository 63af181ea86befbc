# Which normalisation, depth and activation suit Cora, by the graph NTK alone? Nothing is trained.
# The layers are the paper's depths 16, 8, 4, 2 and 1. They come deepest first, since one pass serves the rest.
name: ntk-cora
dataset: cora
features: {original: {normalize: true}}
model:
  gntk: {norm: [row, sym, col, adj], activation: [linear, relu], layers: [17, 9, 5, 3, 2], ridge: [1e-6, 1e-2]}
evaluate: {split: public, repeats: 1}  # With one split, the kernel gives the same result every time.
compare: [model.norm, model.activation, model.layers]
search: {method: grid, scheduler: none}
