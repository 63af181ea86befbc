# HOPE-WavePE (Nguyen et al., 2024): does the mask of pretraining matter, and does the encoding beat a plain GIN?
# Each mask is pretrained once, on generated graphs, and serves both datasets and every model setting.
dataset: [mutag, proteins]
features:
  plain: {use: original}
  untrained: {use: concat, original: , wavelet: {encoder: untrained}}
  pretrained: {use: concat, original: , wavelet: {mask: [balanced, random, none]}}
model:
  gin: {hidden: [32, 64], layers: [3, 5], dropout: 0.5}
train: {lr: [1e-3, 1e-2], weight_decay: 0, batch_size: 128, epochs: 100, patience: 30}
evaluate: {split: kfold, repeats: 10, also_report: [max_mean_curve, mean_fold_max]}
compare: [features, features.wavelet.mask]
search: {method: grid}
