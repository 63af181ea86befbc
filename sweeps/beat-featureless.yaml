# How well can the citation graphs be classified without their attributes? Cui et al. (2022): 75.3, 46.8 and 74.0.
dataset: [cora, citeseer, pubmed]
features:
  eigen: {k: [16, 32], unit_rows: [false, true]}
  netmf+eigen:
    use: concat
    netmf: {dim: [32, 64, 256], window: [3, 5], smooth: [10, 30], smooth_alpha: [0.02, 0.1], unit_rows: true}
    eigen: {k: [16, 32], unit_rows: true}
  random+eigen:  # Smoothed random columns carry labels through the small components too, which `eigen` leaves out.
    use: concat
    random: {dim: 512, smooth: [30, 60], smooth_alpha: 0.01, unit_rows: true}
    eigen: {k: [16, 32], unit_rows: true}
model:
  mlp: {layers: 1}
  sage: {hidden: 32}
  appnp: {hidden: 32, input_dropout: 0}
  consistency: {hidden: 32, input_dropout: 0, strength: [0.3, 1]}
train: {lr: [0.01, 0.03], weight_decay: [3e-4, 1e-3, 5e-3], epochs: 150, patience: 40}
evaluate: {split: public, repeats: 2, ensemble: 5, test: false}
search: {method: bayes, trials: 60, scheduler: none}
