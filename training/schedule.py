"""How long a network trains, with which optimiser and at what rates."""

import math
from typing import Literal

from gazesdk.preprocess.spec import Strict


class Schedule(Strict, frozen=True, kw_only=True):
    """`rate` is Adam's. With `muon_rate`, Muon takes over the matrices.

    The rates rise over `warmup_steps`, hold, and decay over the last `decay_fraction` of the
    steps. `weight_decay` is decoupled and spares biases and norms. `start_from` is a checkpoint,
    or another run's resume state, whose weights a new run begins with.
    """

    steps: int
    seed: int = 0
    rate: float = 1e-3
    muon_rate: float | None = None
    weight_decay: float = 0.0
    warmup_steps: int = 0
    decay: Literal["none", "linear", "cosine"] = "linear"
    decay_fraction: float = 0.7
    max_gradient_norm: float | None = None
    validate_every: int = 500
    save_every: int = 100
    start_from: str | None = None

    def rate_factor(self, step: int) -> float:
        factor = min(1.0, (step + 1) / (self.warmup_steps + 1))
        if self.decay == "none":
            return factor
        left = min(1.0, (self.steps - step) / max(1.0, self.decay_fraction * self.steps))
        return factor * (left if self.decay == "linear" else math.sin(left * math.pi / 2) ** 2)
