"""Muon (Jordan et al. 2024) for the hidden layers, and AdamW for the rest.

Muon evens out each layer's update over all its directions, so that a short training gets further.
"""

import math

import torch
from torch import Tensor, nn

from earmark.training.backend import fast_arithmetic

MOMENTUM = 0.9
WEIGHT_DECAY = 0.1
_POLYNOMIAL = (3.4445, -4.775, 2.0315)
_PASSES = 4


class Optimiser:
    """Updates a network's weights from their gradients, and clears those."""

    def __init__(self, network: nn.Module, output: nn.Module) -> None:
        last = {*output.parameters()}
        hidden = [each for each in network.parameters() if each not in last]
        self._network = network
        self._momenta = {each: torch.zeros_like(each) for each in hidden if each.ndim > 1}
        groups = [{"params": [each for each in hidden if each.ndim == 1]}, {"params": [*output.parameters()]}]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0, fused=True)

    @torch.no_grad()
    def step(self, rate: float, output_rate: float) -> None:
        """Take one step at these learning rates, of the hidden layers and the last."""
        self._adam.param_groups[0]["lr"], self._adam.param_groups[1]["lr"] = rate, output_rate
        self._adam.step()
        for weights, momentum in self._momenta.items():
            if weights.grad is not None:
                momentum.lerp_(weights.grad, 1 - MOMENTUM)
                ahead = weights.grad.lerp_(momentum, MOMENTUM).permute(0, 2, 3, 1)  # as it lies in memory
                update = _orthogonal(ahead.flatten(1))
                size = 0.2 * math.sqrt(max(update.shape))  # about that of Adam's update
                weights.mul_(1 - rate * WEIGHT_DECAY).add_(
                    update.reshape(ahead.shape).permute(0, 3, 1, 2), alpha=-rate * size
                )
        self._network.zero_grad()


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring all the singular values close to 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    (a, b, c), matrix = _POLYNOMIAL, matrix / (matrix.norm() + 1e-12)
    with fast_arithmetic(matrix.device):
        for _ in range(_PASSES):
            square = matrix @ matrix.T
            matrix = torch.addmm(matrix, torch.addmm(square, square, square, beta=b, alpha=c), matrix, beta=a)
    return matrix
