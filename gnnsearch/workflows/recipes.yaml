# The one space and starting list with which `gnnsearch auto` searches any graph.
# A starting point takes the first value of each option that it leaves out. Its `suits` moves it to the front
# on graphs whose neighbours are mostly `alike` or `unlike`.
node:
  features:
    original: {normalize: [false, true]}
    netmf: {dim: [64, 32, 128], window: [5, 10], smooth: [10, 0], unit_rows: true}
    eigen: {k: [32, 8, 64]}
    structure:
    structure+eigen: {use: concat, structure: , eigen: {k: [16, 32], matrix: adjacency}}
    original+structure: {use: concat, original: , structure: }
    original+netmf: {use: concat, original: , netmf: {smooth: 10, unit_rows: true}}
  model:
    mlp: {layers: [2, 1], hidden: [64, 128], dropout: [0.5, 0.2, 0.8]}
    sage: {aggr: [mean, sum], layers: [2, 1, 3], hidden: [64, 32], head: [none, linear], dropout: [0.5, 0.2, 0], residual: [false, true]}
    gcn: {layers: [2, 3], hidden: [64, 32], dropout: [0.5, 0.8], input_dropout: [0, 0.5]}
    appnp: {alpha: [0.1, 0.2, 0.5], dropout: [0.5, 0.8], input_dropout: [0.5, 0, 0.8]}
    mpgnn:
  train:
    lr: {min: 2e-3, max: 1e-1, log: true}
    weight_decay: {min: 1e-6, max: 2e-2, log: true}
    epochs: 300
    patience: 50
  start:
    - {suits: alike, features: original, model: appnp, model.input_dropout: 0.8, train.lr: 0.02, train.weight_decay: 2e-3}
    - {suits: alike, features: original, model: gcn, model.dropout: 0.8, train.lr: 0.01, train.weight_decay: 5e-3}
    - {suits: unlike, features: original, model: mlp, train.lr: 0.01, train.weight_decay: 5e-3}
    - {suits: unlike, features: original, model: sage, model.head: linear, train.lr: 0.01, train.weight_decay: 5e-4}
    - {suits: unlike, features: structure, model: sage, model.head: linear, model.dropout: 0.2, train.lr: 0.01, train.weight_decay: 5e-4}
    - {suits: alike, features: netmf, model: appnp, train.lr: 0.05, train.weight_decay: 5e-3}
    - {features: structure+eigen, model: sage, model.head: linear, model.dropout: 0.2, train.lr: 0.01, train.weight_decay: 5e-4}
    - {suits: unlike, features: original+structure, model: sage, model.layers: 3, model.head: linear, model.dropout: 0.2, model.residual: true, train.lr: 0.01, train.weight_decay: 1e-5}
    - {suits: alike, features: eigen, model: sage, train.lr: 0.01, train.weight_decay: 5e-3}
    - {suits: alike, features: netmf, features.dim: 32, features.window: 10, model: mlp, model.layers: 1, train.lr: 0.05, train.weight_decay: 5e-3}
    - {suits: unlike, features: original, model: mpgnn, train.lr: 0.01, train.weight_decay: 5e-4}
graph:
  features:
    original:
    degree:
    structure:
    original+structure: {use: concat, original: , structure: }
  model:
    gin: {layers: [3, 2, 5], hidden: [32, 64], dropout: [0.5, 0], pool: [sum, mean]}
    sage: {aggr: [sum, mean], layers: [3, 2], hidden: [32, 64], dropout: 0, batch_norm: true, pool: [sum, mean, max]}
    mlp: {layers: [2, 1], hidden: [64, 32], dropout: 0, batch_norm: true, pool: [sum, mean]}
  train:
    lr: {min: 5e-4, max: 2e-2, log: true}
    weight_decay: [0, 1e-3]
    batch_size: [32, 128]
    epochs: 100
    patience: 30
  start:
    - {features: original, model: gin, train.lr: 0.005}
    - {features: original+structure, model: gin, train.lr: 0.005}
    - {features: structure, model: gin, model.layers: 2, train.lr: 0.005}
    - {features: degree, model: gin, model.layers: 2, train.lr: 0.005}
    - {features: original+structure, model: mlp, train.lr: 0.005}
    - {features: original, model: sage, train.lr: 0.005}
