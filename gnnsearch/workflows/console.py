"""The terminal."""

from rich.console import Console


def plain_console(quiet: bool = False, *, stderr: bool = False) -> Console:
    """Prints users' names as they are: brackets and colons are not markup, and lines are not broken."""
    return Console(quiet=quiet, stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
