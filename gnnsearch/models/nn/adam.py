"""Adam for all repeats at once."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Group:
    """Parameters with a learning rate and an L2 penalty of their own."""

    parameters: list[Tensor]
    lr: float
    weight_decay: float = 0.0


class Adam:
    """The fused kernel of torch.optim.Adam, called directly: making that class imports torch's compiler, which takes
    longer than a small trial."""

    def __init__(self, groups: Mapping[str, Group]) -> None:
        self._groups = {name: group for name, group in groups.items() if group.parameters}
        everything = [parameter for group in self._groups.values() for parameter in group.parameters]
        self._moments = {
            parameter: (torch.zeros_like(parameter), torch.zeros_like(parameter)) for parameter in everything
        }
        self._steps = {name: torch.zeros((), device=everything[0].device) for name in self._groups}

    def step(self, losses: Tensor, *names: str) -> None:
        """Lowers [repeats] losses by one step on the named groups, or on all."""
        chosen = {name: group for name, group in self._groups.items() if not names or name in names}
        parameters = [parameter for group in chosen.values() for parameter in group.parameters]
        if not parameters:
            return
        grads = dict(zip(parameters, torch.autograd.grad(losses.sum(), parameters, allow_unused=True), strict=True))
        for name, group in chosen.items():
            if used := [parameter for parameter in group.parameters if grads[parameter] is not None]:
                self._update(used, [grads[parameter].contiguous() for parameter in used], group, self._steps[name])

    @torch.no_grad()
    def _update(self, parameters: list[Tensor], grads: list[Tensor], group: Group, step: Tensor) -> None:
        means, squares = zip(*(self._moments[parameter] for parameter in parameters), strict=True)
        torch._fused_adam_(
            *(parameters, grads, means, squares, [], [step.add_(1)] * len(parameters)),
            lr=group.lr,
            beta1=0.9,
            beta2=0.999,
            weight_decay=group.weight_decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
        # Remembered products are recognised as stale by these counters, which the kernel does not advance.
        torch.autograd.graph.increment_version(parameters)

    def keep(self, kept: Tensor) -> None:
        """Forgets all repeats but these."""
        self._moments = {parameter: (mean[kept], square[kept]) for parameter, (mean, square) in self._moments.items()}
