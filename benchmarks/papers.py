"""Writes the tables of docs/papers.md from revealed sweeps: python -m benchmarks.papers [WORKSPACE]"""

from pathlib import Path

import pandas as pd
import typer

from benchmarks import manual
from gnnsearch.analysis.estimates import difference
from gnnsearch.analysis.selection import cell_results
from gnnsearch.search.folder import read_record

OUR_NAMES = {
    "usa-air": "airports-usa",
    "brazil-air": "airports-brazil",
    "europe-air": "airports-europe",
    "imdb-b": "imdb-binary",
    "imdb-m": "imdb-multi",
    "one-hot": "one_hot",
    "degree+": "degree_buckets",
    "real": "original",
    "gpr-gnn": "gprgnn",
}
TARGETS = [
    ("beat-featureless", "-featureless", {"cora": (75.3, 78), "citeseer": (46.8, 54), "pubmed": (74.0, 79)}),
    ("beat-citation", "", {"cora": (84.2, 85), "citeseer": (73.4, 74), "pubmed": (81.1, 82)}),
    ("beat-airports", "", {"airports-usa": (69.1, 73), "airports-brazil": (76.4, 78), "airports-europe": (61.2, 64)}),
    ("beat-graphs", "", {"nci1": (80.0, 82), "proteins": (75.8, 76)}),
    ("beat-graphs", "", {"imdb-binary": (72.7, 74), "imdb-multi": (49.1, 51)}),
    ("beat-csbm", "", {"csbm": (83.8, 91)}),
]
"""Each search, what follows a dataset in its targets' names, and each dataset's figure to beat and to aim for."""


def published(name):
    frame = pd.read_csv(Path(__file__).with_name("published") / f"{name}.csv")
    return frame.map(lambda value: OUR_NAMES.get(value.lower(), value.lower()) if isinstance(value, str) else value)


def results(folder):
    """The cells that have a test score, by their dataset and compared values."""
    record = read_record(folder)
    if not record.revealed:
        raise SystemExit(f"{folder} withholds its test scores: gnnsearch report {folder} --reveal")
    return {(r.cell.dataset, *r.cell.compare.values()): r for r in cell_results(record) if r.test}


def beside(result, theirs):
    """Ours and the published figure, in bold if ours is lower by more than both spreads."""
    mean, spread = 100 * result.test.mean, 100 * result.test.std
    text = f"{mean:.1f}±{spread:.1f} / {theirs.mean:.1f}±{theirs.std:.1f}"
    return f"**{text}**" if theirs.mean - mean > max(spread, theirs.std) else text


def pivoted(header, cells):
    """A table from texts by (row, column)."""
    rows, columns = (list(dict.fromkeys(axis)) for axis in zip(*cells, strict=True))
    return manual.table([header, *columns], [[row, *(cells.get((row, c), "") for c in columns)] for row in rows])


def features_table(ours, name):
    rows = published(f"node_features_{name}").query("model == 'graphsage'").itertuples()
    cells = {
        (f"`{r.feature}`, {r.aggregator}", r.dataset): beside(ours[r.dataset, r.feature, r.aggregator], r) for r in rows
    }
    return pivoted("Feature, aggregator", cells)


def csbm_table(ours):
    rows = published("mpgnn_csbm").itertuples()
    return pivoted("φ", {(f"{r.phi:g}", f"`{r.model}`"): beside(ours[f"csbm phi={r.phi:g}", r.model], r) for r in rows})


def wavepe_tables(ours):
    def gap(a, b):
        found = difference(a.test, b.test, paired=True)
        return f"{100 * found.mean:+.1f} ({100 * found.low:+.1f} to {100 * found.high:+.1f})"

    theirs = published("hope_wavepe_tu")
    gin = theirs.query("model == 'gin'").set_index("dataset")["mean"]
    strict, optimistic = [], []
    for row in theirs.query("model == 'gin + hope-wavepe'").itertuples():
        plain, masked, unmasked = (ours[row.dataset, label] for label in ("plain", "masked", "unmasked"))
        strict.append(
            [
                row.dataset,
                beside(masked, row),
                f"{100 * plain.test.mean:.1f}",
                gap(masked, plain),
                gap(masked, unmasked),
            ]
        )
        figures = [100 * masked.paper_figures["mean_fold_max"], row.mean]
        figures += [100 * plain.paper_figures[name] for name in ("mean_fold_max", "max_mean_curve")]
        optimistic.append([row.dataset, *(f"{figure:.1f}" for figure in figures), gin.get(row.dataset, "")])
    return {
        "wavepe": manual.table(
            ["Dataset", "With the encoding", "Plain GIN", "The encoding adds", "The mask adds"], strict
        ),
        "wavepe-protocol": manual.table(
            [
                "Dataset",
                "With the encoding, `mean_fold_max`",
                "Published",
                "Plain GIN, `mean_fold_max`",
                "Plain GIN, `max_mean_curve`",
                "Published GIN",
            ],
            optimistic,
        ),
    }


def score(cells):
    """That of one cell with its interval, or the mean of several."""
    if len(cells) > 1:
        return f"{100 * sum(cell.test.mean for cell in cells) / len(cells):.1f}"
    (test,) = (cell.test for cell in cells)
    return "{:.1f} ({:.1f}–{:.1f})".format(*(100 * value for value in (test.mean, *test.interval)))


def targets_table(workspace):
    rows = []
    for sweep, suffix, targets in TARGETS:
        searched = results(workspace / sweep)
        for dataset, figures in targets.items():
            found = score([cell for (name,), cell in searched.items() if name.split()[0] == dataset])
            pinned = score(list(results(workspace / f"best-{dataset}{suffix}").values()))
            scores = (
                [f"**{found}**", f"*{pinned}*"]
                if sweep in ("beat-airports", "beat-graphs")
                else [found, f"**{pinned}**"]
            )
            rows.append([f"`{dataset}{suffix}`", *figures, *scores])
    return manual.table(["NAME", "To beat", "Aim", "The search", "`best-NAME`"], rows)


def main(workspace: Path = typer.Argument(Path("runs"))):  # noqa: B008
    tables = {name: features_table(results(workspace / f"table-{name}"), name) for name in ("positional", "structural")}
    tables["graphs"] = features_table(results(workspace / "table-graphs"), "graph")
    tables["csbm"] = csbm_table(results(workspace / "table-csbm"))
    sweeps = ("table-wavepe", "table-wavepe-imdb", "table-wavepe-mutag")
    tables |= wavepe_tables({key: cell for sweep in sweeps for key, cell in results(workspace / sweep).items()})
    tables["targets"] = targets_table(workspace)
    for name, table in tables.items():
        manual.write("papers.md", name, table)


if __name__ == "__main__":
    typer.run(main)
