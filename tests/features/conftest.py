import pytest


@pytest.fixture
def small_corpus(monkeypatch):
    """Pretraining on a few dozen graphs, which takes a fraction of a second."""
    from gnnsearch.features.autoencoder import pretraining

    monkeypatch.setattr(pretraining, "TRAINING_GRAPHS", 16)
    monkeypatch.setattr(pretraining, "VALIDATION_GRAPHS", 8)
