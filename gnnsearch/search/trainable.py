"""The worker as Ray Tune sees it."""

import tempfile
from pathlib import Path
from typing import Any

import ray
from ray import tune

from gnnsearch.features.base import FEATURES, Context, Feature, Store
from gnnsearch.models.base import MODELS
from gnnsearch.search.hub import HubStore, Job
from gnnsearch.search.worker import Worker
from gnnsearch.spec.plugins import load_plugins


class Trial(tune.Trainable):
    """A reused actor. Each step trains up to the next rung."""

    def setup(self, config: dict[str, Any]) -> None:
        import torch

        self._hub = ray.get_actor(config["hub"])
        job: Job = ray.get(self._hub.job.remote())
        torch.set_num_threads(job.threads)
        device = "cuda" if job.gpu and torch.cuda.is_available() else "cpu"
        self._scratch = tempfile.TemporaryDirectory(prefix="gnnsearch-")
        files = _copies(job.files, Path(self._scratch.name))
        load_plugins(files[plugin] for plugin in job.plugins)
        for cls in job.classes:
            (FEATURES if issubclass(cls, Feature) else MODELS).register(cls.name)(cls)

        def context(dataset: str, store: Store) -> Context:
            return Context(store=store, seed=job.seed, device=device, largest=job.largest[dataset])

        self._worker = Worker(lambda dataset: ray.get(job.problems[dataset]), context, files.__getitem__)
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        order = new_config["order"]
        self._reports = self._worker.run(order, HubStore(self._hub, order.number))
        return True

    def step(self) -> dict[str, Any]:
        return {"report": next(self._reports)}

    def cleanup(self) -> None:
        self._scratch.cleanup()


def _copies(files: dict[Path, bytes], scratch: Path) -> dict[Path, Path]:
    """Writes the user's files on this machine, each under its own name."""
    copies = {}
    for index, (original, content) in enumerate(files.items()):
        copies[original] = copy = scratch / str(index) / original.name
        copy.parent.mkdir()
        copy.write_bytes(content)
    return copies
