"""The script that a careful expert would write for one of the grids in `workloads/`: `python baseline.py FILE FOLDER`.

PyG's layers on CSR adjacency, features built once, repeats in a loop, Ray Tune with reused actors, and one report and
one MLflow batch per trial. Only reading the dataset and drawing the splits are gnnsearch's, so that both sides
score the same items. It prints the seconds that Ray took to start, and the best mean validation score.
"""

import os
import sys
import time
from pathlib import Path

import mlflow
import numpy as np
import ray
import torch
from baseline_training import train_graphs, train_nodes
from ray import tune
from ruamel.yaml import YAML
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.spec.datasets import one_source


def features(graph, name, options):
    """The feature matrix for each value of the feature's one option."""
    degree = np.diff(graph.adjacency.indptr)
    if name == "original":
        return {None: graph.attributes.toarray() if sparse.issparse(graph.attributes) else graph.attributes}
    if name == "degree":
        return {None: np.eye(degree.max() + 1)[degree]}
    if name == "degree_buckets":
        cuts = {b: np.unique(np.quantile(degree, np.arange(1, b) / b)) for b in options["buckets"]}
        return {b: np.eye(len(cut) + 1)[np.searchsorted(cut, degree)] for b, cut in cuts.items()}
    component = connected_components(graph.adjacency)[1]
    kept = np.flatnonzero(component == np.bincount(component).argmax())
    scale = sparse.diags_array(degree[kept] ** -0.5)
    vectors = scale @ eigsh(scale @ graph.adjacency[kept][:, kept] @ scale, max(options["k"]), which="LA")[1][:, ::-1]
    x = np.zeros((graph.num_nodes, vectors.shape[1]))
    x[kept] = vectors / np.linalg.norm(vectors, axis=0) * len(kept) ** 0.5
    return {k: x[:, :k] for k in options["k"]}


def trial(config, dataset, inputs, splits):
    torch.set_num_threads(1)
    x = torch.tensor(inputs[config["feature"]], dtype=torch.float32, device="cuda" if ray.get_gpu_ids() else "cpu")
    train = train_nodes if dataset.graph.task == "node" else train_graphs
    curves = np.array(train(config, dataset, x, splits))
    tune.report({"val": curves.max(axis=1).mean(), "curve": curves.mean(axis=0)[::5].tolist()})


class Log(tune.Callback):
    def __init__(self, folder):
        self.client = mlflow.MlflowClient(f"sqlite:///{folder}/mlflow.db")
        self.experiment = self.client.create_experiment("baseline", (folder / "artifacts").as_uri())

    def on_trial_result(self, iteration, trials, trial, result, **info):
        run, now = self.client.create_run(self.experiment).info.run_id, int(1000 * time.time())
        metrics = [mlflow.entities.Metric("val", value, now, step) for step, value in enumerate(result["curve"])]
        self.client.log_batch(run, metrics, [mlflow.entities.Param(k, str(v)) for k, v in trial.config.items()])
        self.client.set_terminated(run)


def main(file, folder):
    sweep = YAML(typ="safe").load(file)
    dataset = one_source(sweep["dataset"]).load()
    ((feature, feature_options),), ((model, model_options),) = sweep["features"].items(), sweep["model"].items()
    inputs = features(dataset.graph, feature, feature_options)
    splits = make_splits(dataset, SplitOptions(**sweep["evaluate"]), 0)
    space = {"feature": list(inputs), "model": model, **model_options, **sweep["train"]}
    began = time.perf_counter()
    ray.init(include_dashboard=False, log_to_driver=False)
    starting = time.perf_counter() - began
    resources = {"cpu": 1, "gpu": 0.25 if ray.cluster_resources().get("GPU") else 0}
    results = tune.Tuner(
        tune.with_resources(tune.with_parameters(trial, dataset=dataset, inputs=inputs, splits=splits), resources),
        param_space={name: tune.grid_search(v) if isinstance(v, list) else v for name, v in space.items()},
        tune_config=tune.TuneConfig(reuse_actors=True),
        run_config=tune.RunConfig(storage_path=str(folder), verbose=0, callbacks=[Log(folder)]),
    ).fit()
    if results.errors:
        raise results.errors[0]
    print(starting, max(result.metrics["val"] for result in results))


if __name__ == "__main__":
    os.environ["TUNE_DISABLE_AUTO_CALLBACK_LOGGERS"] = "1"
    main(Path(sys.argv[1]), Path(sys.argv[2]).absolute())
