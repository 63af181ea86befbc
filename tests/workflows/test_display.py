import io

from rich.console import Console

from gnnsearch.search.record import TrialRecord
from gnnsearch.workflows.progress import Display


def test_a_narrow_terminal_shows_the_time_left_and_the_score_beside_a_long_name():
    screen = io.StringIO()
    console = Console(file=screen, width=80, force_terminal=True, _environ={"TERM": "xterm"})
    with Display(console, {"cell": "a long name " * 4}) as display:
        display.started([], 2)
        display.trial_ended(TrialRecord(number=0, cell="cell", key="", status="completed", params={}, val=[0.8]))
    assert "left, best validation 80.0% on a long" in screen.getvalue()
