# Why is NCI1 in `table-wavepe` below the paper's, even on its protocol? The paper's 200 epochs and learning rate, and
# the encoding scaled down, so that its 20 columns weigh no more than the atom's type.
dataset: nci1
features:
  plain: {use: original}
  masked: {use: concat, original: , wavelet: }
  scaled: {use: concat, original: , wavelet: {unit_rows: true}}
model:
  gin: {hidden: 32, layers: 5, dropout: 0.5}
train: {lr: 1e-3, weight_decay: 0, batch_size: 128, epochs: 200, patience: null}
evaluate: {split: random, fractions: [0.85, 0.05, 0.1], repeats: 3, also_report: [mean_fold_max]}
compare: [features]
search: {method: grid}
