"""Adam, and Muon (Jordan et al. 2024) in a form that is cheap on a CPU."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from training.schedule import Schedule

_QUINTIC = (3.4445, -4.7750, 2.0315)  # Jordan's Newton-Schulz coefficients
_NEWTON_SCHULZ_STEPS = 5
_MOMENTUM = 0.95
_SMALLEST_MUON_SIDE = 16  # thinner matrices are output layers or depthwise filters


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push the singular values of (batch, rows, columns) towards one.

    The iteration runs on the small Gram matrix and touches the wide one only twice, which for a
    3x3 convolution takes 2.5 times fewer products. That form needs float32.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    gram = matrices @ matrices.mT
    a, b, c = _QUINTIC
    factors = []
    for step in range(_NEWTON_SCHULZ_STEPS):
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        factors.append(factor)
        if step < _NEWTON_SCHULZ_STEPS - 1:
            gram = factor @ gram @ factor
    product = factors.pop()
    for factor in reversed(factors):
        product = product @ factor
    return product @ matrices


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised. Filters are flattened and equal shapes go together."""

    def __init__(self, parameters: list[nn.Parameter], rate: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        kept_share = 1 - group["lr"] * group["weight_decay"]
        by_shape = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            updates = orthogonalise(torch.stack([self._look_ahead(w).flatten(1) for w in weights]))
            updates *= group["lr"] * max(1.0, updates.shape[1] / updates.shape[2]) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(kept_share).sub_(update.reshape(weight.shape))

    def _look_ahead(self, weight: Any) -> Tensor:
        state = self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(weight)
        return torch.lerp(
            weight.grad, state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM
        )


def make_optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Each group keeps its full rate under `peak_lr`."""
    matrices, thin, vectors = [], [], []
    for weight in network.parameters():
        if weight.ndim < 2:
            vectors.append(weight)
        elif schedule.muon_rate and min(len(weight), weight[0].numel()) >= _SMALLEST_MUON_SIDE:
            matrices.append(weight)
        else:
            thin.append(weight)
    groups = [
        {"params": thin, "weight_decay": schedule.weight_decay},
        {"params": vectors, "weight_decay": 0.0},
    ]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, schedule.rate)]
    if schedule.muon_rate and matrices:
        optimisers.append(Muon(matrices, schedule.muon_rate, schedule.weight_decay))
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["peak_lr"] = group["lr"]
    return optimisers
