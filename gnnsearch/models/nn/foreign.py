"""Modules that were written without a repeat axis."""

from torch import nn

from gnnsearch.models.nn.repeats import Repeats


class Foreign(nn.Module):
    """Holds an ordinary module, for one repeat. The training loop seeds torch's own generator for it."""

    def __init__(self, module: nn.Module, repeats: Repeats) -> None:
        super().__init__()
        if len(repeats) != 1:
            raise ValueError("a module without a repeat axis needs `Reach(fused=False)`")
        self.module = module.to(repeats.device)
