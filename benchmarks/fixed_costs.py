"""What gnnsearch takes besides training."""

import json
from statistics import fmean, median

from benchmarks.timing import command_line, scratch, timed

ONE_TRIAL = {"dataset": "cora", "model": "gcn"}
SHORT_TRIALS = ONE_TRIAL | {
    "train": {"lr": {"min": 1e-3, "max": 1e-1, "log": True}, "epochs": 100, "patience": None},
    "search": {"trials": 100, "scheduler": "none"},  # A trial's seconds would include any waiting at a rung.
}


def busy_share(trials):
    """Of the workers' time, from when the last of them starts until the first has no trial left."""
    spans = sorted((trial.ended - trial.seconds, trial.ended) for trial in trials)
    workers = max(sum(start <= (a + b) / 2 < end for start, end in spans) for a, b in spans)
    first, last = spans[workers - 1][0], spans[-1][0]
    return sum(max(0, min(end, last) - max(start, first)) for start, end in spans) / (workers * (last - first))


def measure():
    """Rows of what was run and what it took. Short commands give the median of three runs."""
    with scratch() as folder:
        one, many = folder / "one.yaml", folder / "many.yaml"
        one.write_text(json.dumps(ONE_TRIAL))
        many.write_text(json.dumps(SHORT_TRIALS))
        for arguments in (["--help"], ["check", "quickstart"]):
            seconds = median(timed(["-m", "gnnsearch", *arguments], folder)[0] for _ in range(3))
            yield [f"`gnnsearch {' '.join(arguments)}`", f"{seconds:.1f} s"]
        seconds = median(command_line(one)[0] for _ in range(3))
        yield ["A one-trial sweep, `{dataset: cora, model: gcn}`", f"{seconds:.1f} s"]
        _, trials = command_line(many)
        each = fmean(trial.seconds for trial in trials)
        yield [f"{len(trials)} Bayesian trials of {each:.1f} s", f"workers {busy_share(trials):.0%} busy"]
