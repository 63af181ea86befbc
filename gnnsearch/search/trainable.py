"""The worker as Ray Tune sees it."""

import gc
from pathlib import Path
from typing import Any, cast

import ray
from ray import tune

from gnnsearch import __version__
from gnnsearch.errors import GnnsearchError
from gnnsearch.features.base import FEATURES, Context, Feature, Store
from gnnsearch.files import atomic
from gnnsearch.models.base import MODELS
from gnnsearch.search.hub import HubStore, Job
from gnnsearch.search.worker import Worker
from gnnsearch.spec.plugins import load_plugins


class Trial(tune.Trainable):
    """A reused actor. Each step trains up to the next rung."""

    def setup(self, config: dict[str, Any]) -> None:
        gc.disable()  # Importing makes many objects and no garbage, and no later collection need visit them.
        import torch

        gc.freeze()
        gc.enable()
        self._hub = ray.get_actor(config["hub"])
        job = cast(Job, ray.get(self._hub.job.remote()))
        if job.version != __version__:
            raise GnnsearchError(f"a node has gnnsearch {__version__}, and the sweep was started with {job.version}")
        torch.set_num_threads(job.threads)
        device = "cuda" if job.gpu and torch.cuda.is_available() else "cpu"
        files = _copies(job.files, Path(self.logdir).with_name("files"))
        load_plugins(files[plugin] for plugin in job.plugins)
        for cls in job.classes:
            (FEATURES if issubclass(cls, Feature) else MODELS).register(cls.name)(cls)

        def context(dataset: str, store: Store) -> Context:
            return Context(store=store, seed=job.seed, device=device, largest=job.largest[dataset])

        self._worker: Worker = Worker(lambda dataset: ray.get(job.problems[dataset]), context, files.__getitem__)
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        order = new_config["order"]
        self._reports = self._worker.run(order, HubStore(self._hub, order.number))
        return True

    def step(self) -> dict[str, Any]:
        report = next(self._reports)
        if report.error:  # This raises if the hub is gone, which must not be recorded as the configuration's fault.
            ray.get(self._hub.release.remote(self.config["order"].number))
        return {"report": report}


def _copies(files: dict[Path, bytes], folder: Path) -> dict[Path, Path]:
    """Writes the user's files on this node, each under its own name. The node's workers share the folder."""
    copies = {}
    for index, (original, content) in enumerate(files.items()):
        copies[original] = folder / str(index) / original.name
        with atomic(copies[original]) as scratch:
            scratch.write_bytes(content)
    return copies
