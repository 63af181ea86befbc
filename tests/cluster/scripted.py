"""A plugin whose trials sleep, die or hang on request, and so cost almost no CPU."""

import json
import os
import signal
import socket
import time
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from gnnsearch import FEATURES, MODELS, Feature, Fixed
from gnnsearch.features.cache import cached
from gnnsearch.models.mlp import Mlp

if socket.gethostname() == "unequipped":
    raise ImportError("this node lacks a package")


def note(kind, **facts):
    """Adds a line to this node's own diary."""
    with (Path(os.environ["GNNSEARCH_CACHE"]).parent / f"{kind}.jsonl").open("a") as diary:
        diary.write(json.dumps(facts) + "\n")


@FEATURES.register("noted")
class Noted(Feature):
    """Seeded noise that notes each time it is computed."""

    variant: int = 0
    seconds: float = 0

    def compute(self, graph, fitted, context):
        def slowly():
            note("computed", variant=self.variant)
            time.sleep(self.seconds)
            return {"x": np.random.default_rng(self.variant).normal(size=(graph.num_nodes, 8)).astype(np.float32)}

        return Fixed(cached("noted", graph, context, slowly, version=1, variant=self.variant)["x"])


@MODELS.register("scripted")
class Scripted(Mlp):
    seconds: float = 0
    fate: Literal["lives", "dies once", "dies", "hangs", "raises"] = "lives"

    def network(self, frame):
        assert self.survives
        return super().network(frame)

    @cached_property
    def survives(self):
        """Acts out the script, once in a trial however many networks it builds."""
        began, marker = time.time(), Path(os.environ["GNNSEARCH_CACHE"], "died")
        if self.fate == "dies" or (self.fate == "dies once" and not marker.exists()):
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fate == "raises":
            raise RuntimeError("as scripted")
        if self.seconds or self.fate == "hangs":
            time.sleep(3600 if self.fate == "hangs" else self.seconds)
            note("slept", began=began, ended=time.time(), cards=os.environ.get("CUDA_VISIBLE_DEVICES"))
        return True
