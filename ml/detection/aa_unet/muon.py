"""Muon (Jordan et al., 2024), which reaches a given loss in fewer steps than AdamW.

torch's own takes only 2-D weights and works in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim import Optimizer

_MOMENTUM, _SQUARES_MOMENTUM, _WEIGHT_DECAY = 0.9, 0.98, 0.05
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
# Gives an orthogonal update the size of a typical Adam update, so that one rate serves both.
_UPDATE_RMS = 0.2


class Muon(Optimizer):
    """Orthogonalised momentum for the spatial filters, and Adam for everything else."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                state, gradient = self.state[weights], weights.grad
                if not state:
                    state.update(mean=torch.zeros_like(weights), squares=torch.zeros_like(weights))
                    state["step"] = torch.zeros(())
                state["step"] += 1
                mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
                if weights.ndim == 4 and weights.shape[-1] > 1:
                    update = _orthogonal(gradient.lerp(mean, _MOMENTUM)) + _WEIGHT_DECAY * weights
                else:
                    squares = state["squares"].lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM)
                    steps = state["step"].item()
                    spread = (squares / (1 - _SQUARES_MOMENTUM**steps)).sqrt() + 1e-8
                    update = mean / (1 - _MOMENTUM**steps) / spread
                weights.sub_(update, alpha=group["lr"])


def _orthogonal(filters: Tensor) -> Tensor:
    a, b, c = _NEWTON_SCHULZ
    matrix = filters.flatten(1) / (filters.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix.view(filters.shape) * (_UPDATE_RMS * matrix.shape[1] ** 0.5)
