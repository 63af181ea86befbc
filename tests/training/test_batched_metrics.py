import numpy as np
import pytest
import torch
from sklearn import metrics

from gnnsearch.data.graph import UNLABELLED, VAL
from gnnsearch.training.metrics import METRICS, score
from tests.training.toys import DEVICES

ORACLES = {
    "accuracy": lambda labels, logits: metrics.accuracy_score(labels, logits.argmax(1)),
    "macro_f1": lambda labels, logits: metrics.f1_score(labels, logits.argmax(1), average="macro"),
    "roc_auc": lambda labels, logits: metrics.roc_auc_score(labels, logits[:, 1] - logits[:, 0]),
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("metric", "classes"), [("accuracy", 2), ("accuracy", 30), ("macro_f1", 3), ("macro_f1", 30), ("roc_auc", 2)]
)
def test_metrics_equal_scikit_learns_with_ties_absent_classes_and_padding(metric, classes, device):
    rng = np.random.default_rng(0)
    logits, labels = rng.integers(4, size=(3, 50, classes)).astype(np.float32), rng.integers(classes, size=(3, 50))
    sizes = [50, 31, 9]
    labels[np.arange(50) >= np.c_[sizes]] = UNLABELLED
    ours = METRICS[metric](torch.tensor(logits, device=device), torch.tensor(labels, device=device))
    expected = [ORACLES[metric](labels[r, :size], logits[r, :size]) for r, size in enumerate(sizes)]
    np.testing.assert_allclose(ours.cpu(), expected, rtol=1e-12)


def test_roc_auc_orders_probabilities_that_have_rounded_to_one():
    probabilities = torch.tensor([[[0, 20.0], [0, 30.0], [0, 500.0]]]).softmax(2).numpy()
    assert score(probabilities, np.array([0, 1, 1]), np.full((1, 3), VAL), VAL, "roc_auc").tolist() == [1]


def test_roc_auc_of_one_class_is_a_half():
    assert METRICS["roc_auc"](torch.rand(1, 4, 2), torch.ones(1, 4, dtype=torch.int64)).tolist() == [0.5]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", METRICS)
def test_final_scores_equal_an_epochs_with_unlabelled_items_and_with_none(metric):
    rng = np.random.default_rng(0)
    logits, labels = torch.tensor(rng.normal(size=(3, 40, 2))).float(), rng.choice([UNLABELLED, 0, 1], 40)
    splits = np.where(rng.random((3, 40)) < np.c_[[1, 0.5, 0]], VAL, 0)
    expected = METRICS[metric](logits, torch.tensor(np.where(splits == VAL, labels, UNLABELLED)))
    np.testing.assert_allclose(score(logits.softmax(2).numpy(), labels, splits, VAL, metric), expected, rtol=1e-12)
