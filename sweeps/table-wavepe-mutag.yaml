# `table-wavepe` for MUTAG, which is small enough to fine-tune the encoder, as the paper does.
dataset: mutag
features:
  plain: {use: original}
  masked: {use: concat, original: , wavelet: {mask: balanced, encoder: finetuned}}
  unmasked: {use: concat, original: , wavelet: {mask: none, encoder: finetuned}}
model:
  gin: {hidden: 32, layers: 5, dropout: 0.5}
train: {lr: 3e-3, weight_decay: 0, batch_size: 32, epochs: 60, patience: null}
evaluate: {split: kfold, repeats: 10, also_report: [max_mean_curve, mean_fold_max]}
compare: [features]
search: {method: grid}
