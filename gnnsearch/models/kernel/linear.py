"""The kernel of a linear network: a short sum of products of propagated inputs, which needs no n-by-n matrix."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gnnsearch.models.kernel.base import Kernel, dense

PROBES = 32


class Term(NamedTuple):
    """The summand `weight` F F' of Θ, where F = ((1 − stay) S^power + stay S^(power − 1)) X."""

    weight: float
    power: int
    stay: float = 0.0


class LinearKernel(Kernel):
    def terms(self, layers: int) -> list[Term]:
        """The recursion over layers, unrolled."""
        if self.skip == "none":
            return [Term(layers, layers)]
        if self.skip == "pc":
            return [Term(power, power) for power in range(1, layers + 1)]
        kept = (1 - self.alpha) ** 2
        skipped = [Term(self.alpha**2 * (power + 1) * kept**power, power) for power in range(layers - 1)]
        return [*skipped, Term(layers * kept ** (layers - 1), layers, self.alpha)]

    def among(self, nodes: np.ndarray, depths: Collection[int]) -> dict[int, np.ndarray]:
        blocks = {layers: np.zeros((len(nodes), len(nodes))) for layers in depths}
        selector = np.zeros((self.num_nodes, len(nodes)))
        selector[nodes, np.arange(len(nodes))] = 1
        previous = np.zeros(0)
        for power, current in enumerate(islice(self._pulled_back(selector), max(depths) + 1)):
            due = [(layers, term) for layers in blocks for term in self.terms(layers) if term.power == power]
            for stay in {term.stay for _, term in due}:
                factor = self.inputs.T @ ((1 - stay) * current + stay * previous if stay else current)
                product = factor.T @ factor
                for layers, term in due:
                    if term.stay == stay:
                        blocks[layers] += term.weight * product
            previous = current
        return blocks

    def weights(self, coefficients: np.ndarray, layers: int) -> np.ndarray:
        """W [powers, width, columns] such that Θ `coefficients` is the sum of S^k X W_k over the powers k in use."""
        pulled = np.stack([self.inputs.T @ step for step in islice(self._pulled_back(coefficients), layers + 1)])
        factors = self._factors(layers)
        return np.tensordot(factors.T[factors.any(axis=0)] @ factors, pulled, axes=1)

    def outputs(self, weights: np.ndarray, layers: int) -> np.ndarray:
        """That sum, by Horner's rule. The weights may come from another graph."""
        by_power = dict(zip(np.flatnonzero(self._factors(layers).any(axis=0)).tolist(), weights, strict=True))
        total = np.zeros((self.num_nodes, weights.shape[-1]))
        for power in range(layers, -1, -1):
            if power in by_power:
                total += self.inputs @ by_power[power]
            if power:
                total = self.operator @ total
        return total

    def largest_entry(self, nodes: np.ndarray, layers: int) -> float:
        """The largest entry of Θ[nodes, nodes], which is on its diagonal.

        The whole diagonal costs a propagation per node. A random projection of the inputs finds the likely places
        instead, and only those are computed, so the result may fall a little short where many entries are alike.
        """
        probes = np.random.default_rng(0).standard_normal((self.inputs.shape[1], PROBES))
        step, propagated = dense(self.inputs @ probes), []
        for _ in range(layers + 1):
            propagated.append(step[nodes])
            step = self.operator @ step
        estimate = np.square(np.tensordot(self._factors(layers), np.stack(propagated), axes=1)).sum(axis=(0, 2))
        return float(self.among(nodes[np.argsort(estimate)[-PROBES:]], [layers])[layers].max())

    def _factors(self, layers: int) -> np.ndarray:
        """[terms, layers + 1]: the coefficient of each power of S in each term's √weight F."""
        terms = self.terms(layers)
        factors = np.zeros((len(terms), layers + 1))
        for row, (weight, power, stay) in zip(factors, terms, strict=True):
            row[power] = np.sqrt(weight) * (1 - stay)
            row[power - 1] += np.sqrt(weight) * stay
        return factors

    def _pulled_back(self, columns: np.ndarray) -> Iterator[np.ndarray]:
        """`columns`, then S' times them, and so on."""
        while True:
            yield columns
            columns = self.operator.T @ columns
