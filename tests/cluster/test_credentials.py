"""Tracking URIs as people type them."""

from pathlib import Path

import pytest

from gnnsearch.errors import InputError
from gnnsearch.tracking.settings import chosen_uri, redacted


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("https://ada:secret@host/mlflow", "https://***@host/mlflow"),
        ("https://secret@host", "https://***@host"),
        ("https://ada@example.com:se@cret@host:5000", "https://***@host:5000"),
        ("postgresql+psycopg2://ada:se/cret@host/db", "postgresql+psycopg2://***@host/db"),
        ("postgresql://host/db?user=ada&password=secret&x=1", "postgresql://host/db?user=ada&password=***&x=1"),
        ("http://host:5000", "http://host:5000"),
        ("sqlite:////home/ada l@work/mlflow.db", "sqlite:////home/ada l@work/mlflow.db"),
    ],
)
def test_only_the_credential_is_hidden(uri, shown):
    assert chosen_uri(Path(), uri) == uri
    assert (
        redacted(f"gnnsearch run --tracking-uri {uri} --set a=b") == f"gnnsearch run --tracking-uri {shown} --set a=b"
    )


@pytest.mark.parametrize("password", ["top/secret", "top#secret", "top?secret", "top secret"])
def test_a_password_that_breaks_its_uri_is_refused_without_being_quoted(password):
    with pytest.raises(InputError, match="%2F") as refusal:
        chosen_uri(Path(), f"https://ada:{password}@host")
    assert "top" not in str(refusal.value)
