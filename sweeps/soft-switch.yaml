# Is MPGNN's learned switch as good as the better of its two priors, and how much do its start, learning rate and
# temperature matter? Our reconstruction, on one homophilic graph and two heterophilic ones.
dataset: [cora, texas, wisconsin]
features: original
model:
  mpgnn:
    switch: [learned, homophily, noninformative]
    switch_init: {min: -2, max: 2}
    switch_lr: {min: 0.03, max: 3, log: true}
    temperature: {min: 0.5, max: 4, log: true}
evaluate: {split: public, repeats: 10}
compare: [model.switch]
search: {method: bayes, trials: 12}
