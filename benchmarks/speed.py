"""The speed suite, which writes the tables of docs/benchmarks.md: python -m benchmarks.speed [--gpu] [WORKLOAD]..."""

import os
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Annotated

import typer

from benchmarks import fixed_costs, manual, timing

PAGE = "benchmarks.md"
WORKLOADS = {file.stem: file for file in sorted(Path(__file__).absolute().parent.glob("workloads/*/*.yaml"))}
"""Each folder has its own table."""
THROUGH_EVERY_INTERFACE = ("cora-gcn", "nci1-gin")
AVERAGED = ("main", "untuned")
FIXED = "fixed-costs"
HEADER = ["Workload", "Trials", "Baseline", "gnnsearch", "Ratio", "Baseline's validation, %", "gnnsearch's"]


def row(name, theirs, their_score, ours, trials):
    scores = (f"{100 * score:.1f}" for score in (their_score, max(trial.val_mean for trial in trials)))
    return [name, len(trials), f"{theirs:.0f} s", f"{ours:.1f} s", f"{theirs / ours:.1f}x", *scores]


def measure(name):
    """Each row of a workload, after the name of its table."""
    file = WORKLOADS[name]
    seconds, starting, score = timing.baseline(file)
    yield file.parent.name, row(f"`{name}`", seconds, score, *timing.command_line(file))
    if name in THROUGH_EVERY_INTERFACE:
        yield "interfaces", row(f"`{name}`, from Python", seconds, score, *timing.python(file))
        yield "interfaces", row(f"`{name}`, on a running cluster", seconds - starting, score, *timing.cluster(file))


def record(table, new):
    """Puts a row in the manual, in the place of its earlier measurement."""
    rows = sorted(({old[0]: old for old in manual.read_rows(PAGE, table)} | {new[0]: new}).values())
    mean = geometric_mean(float(theirs[:-2]) / float(ours[:-2]) for _, _, theirs, ours, *_ in rows)
    manual.write(
        PAGE, table, manual.table(HEADER, rows) + f"\nGeometric mean: **{mean:.1f}x**.\n" * (table in AVERAGED)
    )


def main(
    names: Annotated[list[str] | None, typer.Argument(help=f"Workloads, or {FIXED}. Default: all.")] = None,
    gpu: Annotated[bool, typer.Option(help="Train both sides on the GPU, and only print the rows.")] = False,
):
    if not os.environ.get("GNNSEARCH_DATA"):
        sys.exit("Set GNNSEARCH_DATA to a folder of raw benchmarks, so that no download is timed.")
    known = [FIXED, *WORKLOADS]
    if unknown := set(names or ()) - set(known):
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from {', '.join(known)}.")
    if gpu:
        import torch

        print(torch.cuda.get_device_name() if torch.cuda.is_available() else sys.exit("torch finds no GPU."))
    else:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    for name in names or (WORKLOADS if gpu else known):
        if name == FIXED:
            content = manual.table(["Run", "Takes"], fixed_costs.measure())
            print(content, flush=True)
            if not gpu:
                manual.write(PAGE, FIXED, content)
            continue
        for table, new in measure(name):
            print(*new, sep=" | ", flush=True)
            if not gpu:
                record(table, new)


if __name__ == "__main__":
    typer.run(main)
