"""The errors that users see as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class GnnsearchError(Exception):
    """Something outside the program went wrong; the message says what, and the way on."""

    exit_status = 1
    heading = "error: "


class InputError(GnnsearchError, ValueError):
    """A sweep file, graph or argument cannot be used as given."""

    exit_status = 2


class NotApplicableError(InputError):
    """A feature or model means nothing on this dataset. Its cell is shown as n/a, with this reason."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Words for a name that is not among the valid ones, with the nearest if there is one."""
    names = sorted(valid)
    near = get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return f"unknown {kind} {name!r}.{hint} Valid names: {', '.join(names) or 'none'}"
