# Nguyen et al. (2024): GIN with the HOPE-WavePE encoding, against plain GIN and against pretraining without a mask.
# The encoder is frozen. The paper's figure is `mean_fold_max`. See also `table-wavepe-imdb` and `table-wavepe-mutag`.
dataset: [proteins, nci1, nci109]
features:
  plain: {use: original}
  masked: {use: concat, original: , wavelet: {mask: balanced}}
  unmasked: {use: concat, original: , wavelet: {mask: none}}
model:
  gin: {hidden: 32, layers: 5, dropout: 0.5}
train: {lr: 3e-3, weight_decay: 0, batch_size: 128, epochs: 80, patience: null}
evaluate: {split: kfold, repeats: 10, also_report: [max_mean_curve, mean_fold_max]}
compare: [features]
search: {method: grid}
