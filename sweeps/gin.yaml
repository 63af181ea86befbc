# GIN under the protocol of Errica et al. (2020): ten folds, each choosing its settings on its own validation graphs.
# The papers' optimistic figures stand beside the result.
dataset: [proteins, imdb-binary]
features:
  original:
  degree:
model:
  gin: {hidden: 32, layers: [2, 4]}
train: {lr: 0.01, weight_decay: 0, batch_size: [32, 128], epochs: 100, patience: 30}
evaluate: {split: kfold, repeats: 10, also_report: [max_mean_curve, mean_fold_max]}
compare: [features]
search: {method: grid}
