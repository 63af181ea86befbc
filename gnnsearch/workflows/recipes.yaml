# The one space and starting list with which `gnnsearch auto` searches any graph.
# A starting point takes the first value of each option that it leaves out. Its `suits` moves it to the front
# on graphs whose neighbours are mostly `alike` or `unlike`. The lists include the winners of sweeps/best-*.yaml.
node:
  features:
    original: {normalize: [false, true]}
    netmf: {dim: [64, 32, 128], window: [5, 10], smooth: [10, 0], unit_rows: true}
    eigen: {k: [32, 8, 16, 64], unit_rows: [false, true]}
    structure:
    structure+eigen: {use: concat, structure: , eigen: {k: [16, 32], matrix: adjacency}}
    structure+netmf: {use: concat, structure: , netmf: {dim: [64, 16], window: 5, unit_rows: true}}
    random+eigen: {use: concat, random: {dim: 512, smooth: 60, smooth_alpha: 0.01, unit_rows: true}, eigen: {unit_rows: true}}
    netmf+eigen: {use: concat, netmf: {dim: 32, window: 3, smooth: 30, unit_rows: true}, eigen: {unit_rows: true}}
    original+pca: {use: concat, original: , pca: {dim: [1, 8]}}
    original+structure: {use: concat, original: , structure: }
    original+netmf: {use: concat, original: , netmf: {smooth: 10, unit_rows: true}}
  model:
    mlp: {layers: [2, 1, 3], hidden: [64, 128], dropout: [0.5, 0.2, 0.8]}
    sage: {aggr: [mean, sum], layers: [2, 1, 3], hidden: [64, 32], head: [none, linear], dropout: [0.5, 0.2, 0], residual: [false, true]}
    gcn: {layers: [2, 3], hidden: [64, 32], dropout: [0.5, 0.8], input_dropout: [0, 0.5]}
    appnp: {alpha: [0.1, 0.2, 0.5], dropout: [0.5, 0.8], input_dropout: [0.5, 0, 0.8]}
    consistency: {hidden: 32, layers: [4, 8, 10], alpha: [0.1, 0.2, 0.05], input_dropout: [0.7, 0], node_dropout: [0.5, 0.3], strength: [1, 2], temperature: [0.5, 0.2]}
    mpgnn:
  train:
    lr: {min: 2e-3, max: 1e-1, log: true}
    weight_decay: {min: 1e-6, max: 2e-2, log: true}
    epochs: 300
    patience: 50
  start:
    - {suits: alike, features: original, features.normalize: true, model: consistency, model.alpha: 0.2, model.strength: 2, train.lr: 0.02, train.weight_decay: 1e-3}
    - {suits: alike, features: original, model: appnp, model.input_dropout: 0.8, train.lr: 0.02, train.weight_decay: 2e-3}
    - {suits: alike, features: original, model: gcn, model.dropout: 0.8, train.lr: 0.01, train.weight_decay: 5e-3}
    - {suits: unlike, features: original, model: mlp, train.lr: 0.01, train.weight_decay: 5e-3}
    - {suits: unlike, features: original, model: sage, model.head: linear, train.lr: 0.01, train.weight_decay: 5e-4}
    - {suits: alike, features: random+eigen, model: consistency, model.layers: 10, model.input_dropout: 0, train.lr: 0.03, train.weight_decay: 5e-3}
    - {features: structure+netmf, model: sage, model.head: linear, model.dropout: 0.2, train.lr: 0.01, train.weight_decay: 5e-3}
    - {suits: alike, features: original, features.normalize: true, model: consistency, model.layers: 8, model.alpha: 0.05, train.lr: 0.05, train.weight_decay: 3e-4}
    - {suits: alike, features: original, features.normalize: true, model: consistency, model.node_dropout: 0.3, model.strength: 2, model.temperature: 0.2, train.lr: 0.05, train.weight_decay: 1e-3}
    - {suits: alike, features: netmf+eigen, model: consistency, model.layers: 10, model.input_dropout: 0, train.lr: 0.03, train.weight_decay: 3e-4}
    - {suits: alike, features: eigen, features.k: 16, features.unit_rows: true, model: sage, model.hidden: 32, train.lr: 0.03, train.weight_decay: 1e-3}
    - {suits: unlike, features: structure+netmf, features.netmf.dim: 16, model: mlp, model.layers: 3, train.lr: 0.03, train.weight_decay: 5e-4}
    - {suits: unlike, features: original+pca, model: mpgnn, train.lr: 0.01, train.weight_decay: 5e-4}
    - {suits: unlike, features: structure, model: sage, model.head: linear, model.dropout: 0.2, train.lr: 0.01, train.weight_decay: 5e-4}
    - {suits: alike, features: netmf, model: appnp, train.lr: 0.05, train.weight_decay: 5e-3}
    - {features: structure+eigen, model: sage, model.head: linear, model.dropout: 0.2, train.lr: 0.01, train.weight_decay: 5e-4}
    - {suits: unlike, features: original+structure, model: sage, model.layers: 3, model.head: linear, model.dropout: 0.2, model.residual: true, train.lr: 0.01, train.weight_decay: 1e-5}
    - {suits: alike, features: netmf, features.dim: 32, features.window: 10, model: mlp, model.layers: 1, train.lr: 0.05, train.weight_decay: 5e-3}
    - {suits: unlike, features: original, model: mpgnn, train.lr: 0.01, train.weight_decay: 5e-4}
graph:
  features:
    original:
    degree:
    structure:
    original+structure: {use: concat, original: , structure: }
    subtrees: {depth: [3, 1, 0]}
    subtrees+structure: {use: concat, subtrees: {depth: 1}, structure: }
  model:
    gin: {layers: [3, 2, 5], hidden: [32, 64], dropout: [0.5, 0], pool: [sum, mean]}
    sage: {aggr: [sum, mean], layers: [3, 2], hidden: [32, 64], dropout: 0, batch_norm: true, pool: [sum, mean, max]}
    mlp: {layers: [2, 1], hidden: [64, 32], dropout: 0, batch_norm: true, pool: [sum, mean]}
    shallow: {use: mlp, layers: 1, hidden: 32, pool: [sum, mean]}
  train:
    lr: {min: 5e-4, max: 2e-2, log: true}
    weight_decay: [0, 1e-3]
    batch_size: [32, 128]
    epochs: 100
    patience: 30
  start:
    - {features: subtrees, model: shallow, model.pool: mean, train.lr: 0.005, train.weight_decay: 1e-3, train.batch_size: 128}
    - {features: subtrees+structure, model: shallow, train.lr: 0.005, train.weight_decay: 1e-3, train.batch_size: 128}
    - {features: subtrees, features.depth: 1, model: shallow, model.pool: mean, train.lr: 0.005, train.weight_decay: 1e-3, train.batch_size: 128}
    - {features: subtrees, features.depth: 0, model: shallow, train.lr: 0.005, train.weight_decay: 1e-3, train.batch_size: 128}
    - {features: original, model: gin, train.lr: 0.005}
    - {features: original+structure, model: gin, train.lr: 0.005}
    - {features: structure, model: gin, model.layers: 2, train.lr: 0.005}
    - {features: degree, model: gin, model.layers: 2, train.lr: 0.005}
    - {features: original+structure, model: mlp, train.lr: 0.005}
    - {features: original, model: sage, train.lr: 0.005}
