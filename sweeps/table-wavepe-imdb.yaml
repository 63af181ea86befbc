# `table-wavepe` for the IMDB sets, which have no attributes: the encoding stands alone, and plain GIN reads degrees.
dataset: [imdb-binary, imdb-multi]
features:
  plain: {use: degree}
  masked: {use: wavelet, mask: balanced}
  unmasked: {use: wavelet, mask: none}
model:
  gin: {hidden: 32, layers: 5, dropout: 0.5}
train: {lr: 3e-3, weight_decay: 0, batch_size: 128, epochs: 80, patience: null}
evaluate: {split: kfold, repeats: 10, also_report: [max_mean_curve, mean_fold_max]}
compare: [features]
search: {method: grid}
