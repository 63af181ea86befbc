"""How many trials the cluster can run at once."""

import math
import time
from pathlib import Path

import ray
from ruamel.yaml import YAML

from gnnsearch.errors import GnnsearchError, InputError
from gnnsearch.spec.sections import Resources

Nodes = list[tuple[dict[str, float], int]]
"""Kinds of node by their resources, each with how many there are."""

SHARED_CARD = 0.25
REFRESH_SECONDS = 2
JOINING_SECONDS = 10
"""How long to wait at the start for a node that fits, since a cluster's workers may still be joining."""
ABSENCE_MINUTES = 30
"""How long a sweep waits while no node that fits is up. A cloud node can take half of this to boot and install."""
LAUNCHER_FILE = "~/ray_bootstrap_config.yaml"
"""`ray up` leaves the cluster file here on the head. Ray itself does not publish what its autoscaler may add."""


class Capacity:
    """Counts the nodes that are up and those that an autoscaler may add. Raises InputError if none fits a trial."""

    def __init__(self, resources: Resources) -> None:
        joined = not ray._private.worker.global_worker.node.head  # A cluster that this process started is complete.
        self._possible = _launchable_nodes() if joined else []
        self._lends = not (joined or resources.max_concurrent)
        self._most = resources.max_concurrent or math.inf
        self.cpus = resources.cpus
        has_gpus = any(node.get("GPU") for node, _ in _live_nodes() + self._possible)
        self.gpus = SHARED_CARD * has_gpus if resources.gpus is None else resources.gpus
        deadline = time.monotonic() + JOINING_SECONDS * joined
        while not self._fitting(_live_nodes() + self._possible):
            if time.monotonic() >= deadline:
                advice = "Lower `resources`, or add a node that fits"
                raise InputError(f"{self._shortfall(_live_nodes() + self._possible)}. {advice}")
            time.sleep(1)
        self._slots, self._counted, self._served = 0, -math.inf, time.monotonic()

    def slots(self) -> int:
        now = time.monotonic()
        if now - self._counted > REFRESH_SECONDS:
            if live := self._fitting(_live_nodes()):
                self._served = now
            elif now - self._served > 60 * ABSENCE_MINUTES:
                raise GnnsearchError(
                    f"for {ABSENCE_MINUTES} minutes no node has been up that fits: {self._shortfall(_live_nodes())}. "
                    "Finished trials are saved; run the same command again to resume."
                )
            self._slots, self._counted = int(min(self._most, max(1, live, self._fitting(self._possible)))), now
        return self._slots

    def lanes(self, trials: int) -> int:
        """The slots that each of the last `trials` may use. A shared cluster's idle cores are not ours to take."""
        return max(1, self.slots() // trials) if self._lends else 1

    def _fitting(self, nodes: Nodes) -> int:
        return sum(count * self._fit(node) for node, count in nodes)

    def _fit(self, node: dict[str, float]) -> int:
        by_cpu = math.floor(node.get("CPU", 0) / self.cpus + 1e-9)
        return min(by_cpu, int(node.get("GPU", 0)) * math.floor(1 / self.gpus + 1e-9)) if self.gpus else by_cpu

    def _shortfall(self, nodes: Nodes) -> str:
        offers = dict.fromkeys(f"cpus: {node.get('CPU', 0):g}, gpus: {node.get('GPU', 0):g}" for node, _ in nodes)
        asked = f"cpus: {self.cpus:g}, gpus: {self.gpus:g}"
        return f"each trial asks for {asked}, but the cluster's nodes have {'; '.join(offers)}"


def _live_nodes() -> Nodes:
    return [(node["Resources"], 1) for node in ray.nodes() if node["Alive"]]


def _launchable_nodes() -> Nodes:
    """The head, and the most workers of each type that the autoscaler may start."""
    file = Path(LAUNCHER_FILE).expanduser()
    config = YAML(typ="safe").load(file) if file.is_file() else {}
    counts = (
        (kind.get("resources"), min(kind["max_workers"], config["max_workers"]) + (name == config["head_node_type"]))
        for name, kind in config.get("available_node_types", {}).items()
    )
    return [(resources, count) for resources, count in counts if resources and count]
