"""How many trials the cluster can run at once."""

import math
import time

import ray

from gnnsearch.errors import InputError
from gnnsearch.spec.sections import Resources

SHARED_CARD = 0.25
REFRESH_SECONDS = 2
PATIENCE_SECONDS = 15
"""How long to wait for a node that fits, since a cluster's workers may still be joining."""


class Capacity:
    """Counts the nodes that are up and those that an autoscaler may add. Raises InputError if none fits a trial."""

    def __init__(self, resources: Resources) -> None:
        self._most = resources.max_concurrent or math.inf
        self.cpus = resources.cpus
        has_gpus = any(node.get("GPU") for node, _ in _live_nodes() + _possible_nodes())
        self.gpus = SHARED_CARD * has_gpus if resources.gpus is None else resources.gpus
        self._slots, self._counted = 0, -math.inf
        joining = not ray._private.worker.global_worker.node.head  # A cluster that this process started is complete.
        deadline = time.monotonic() + PATIENCE_SECONDS * joining
        while not self._count():
            if time.monotonic() >= deadline:
                raise InputError(self._shortfall())
            time.sleep(1)

    def slots(self) -> int:
        if time.monotonic() - self._counted > REFRESH_SECONDS:
            self._slots, self._counted = max(1, self._count()), time.monotonic()
        return self._slots

    def _count(self) -> int:
        fitting = (sum(n * self._fit(node) for node, n in nodes) for nodes in (_live_nodes(), _possible_nodes()))
        return int(min(self._most, max(fitting)))

    def _fit(self, node: dict[str, float]) -> int:
        by_cpu = math.floor(node.get("CPU", 0) / self.cpus + 1e-9)
        return min(by_cpu, int(node.get("GPU", 0)) * math.floor(1 / self.gpus + 1e-9)) if self.gpus else by_cpu

    def _shortfall(self) -> str:
        nodes = _live_nodes() + _possible_nodes()
        offers = dict.fromkeys(f"cpus: {node.get('CPU', 0):g}, gpus: {node.get('GPU', 0):g}" for node, _ in nodes)
        return (
            f"each trial asks for cpus: {self.cpus:g}, gpus: {self.gpus:g}, but the cluster's nodes have "
            f"{'; '.join(offers)}. Lower `resources`, or add a node that fits"
        )


def _live_nodes() -> list[tuple[dict[str, float], int]]:
    return [(node["Resources"], 1) for node in ray.nodes() if node["Alive"]]


def _possible_nodes() -> list[tuple[dict[str, float], int]]:
    """The autoscaler's node types, each with the most that it may start."""
    config = ray._private.state.state.get_cluster_config()
    groups = config.node_group_configs if config else []
    return [
        (dict(group.resources), group.max_count if group.max_count > 0 else 1000) for group in groups if group.max_count
    ]
