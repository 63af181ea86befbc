"""Where MLflow is, and how it is kept quiet and off the internet."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from gnnsearch.errors import InputError

ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "1",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    # MLflow's own retries take four minutes a call. The writer retries whole passes instead.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
}
_CREDENTIAL = re.compile(
    r"(?<=://)[^\s/:]*:\S*(?=@)|(?<=://)[^\s/]*(?=@)|(?:(?<=password=)|(?<=pwd=)|(?<=token=))[^&\s]+", re.IGNORECASE
)
_UNESCAPED = re.compile(r"https?://[^/:@]*:(?!\d*(/|$))[^/?#@]*[/?#].*@|\w[\w+]*://[^/].*\s.*@")
"""A password with a character that ends it early. Libraries would quote its first part as a bad host or port."""


def database(workspace: Path) -> Path:
    return workspace.absolute() / "mlflow.db"


def sqlite_uri(file: Path) -> str:
    return "sqlite:///" + re.sub(r"[%?#]", lambda found: quote(found[0]), str(file))


def chosen_uri(workspace: Path, given: str | None) -> str:
    uri = given or os.environ.get("MLFLOW_TRACKING_URI") or sqlite_uri(database(workspace))
    if _UNESCAPED.match(uri):
        raise InputError("in the tracking URI's password, write / as %2F, ? as %3F, # as %23 and a space as %20")
    return uri


def redacted(text: str, uri: str = "") -> str:
    """`text` without the credentials of any URI in it, nor the password of `uri` wherever that stands."""
    text = _CREDENTIAL.sub("***", text)
    for credential in _CREDENTIAL.findall(uri):
        secret = credential.partition(":")[2] or credential
        text = text.replace(secret, "***").replace(unquote(secret), "***")
    return text
