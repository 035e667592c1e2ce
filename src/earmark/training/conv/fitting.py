"""The training loop of the `conv` network."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool1d

from earmark.training.backend import fast_arithmetic
from earmark.training.conv.examples import Examples
from earmark.training.conv.network import ConvNetwork

BATCH = 16
MIN_STEPS, MAX_STEPS = 800, 3600
WEIGHT_DECAY = 0.1
POSITIVE_WEIGHT = 2.0
SEGMENT_S = 0.8
MAIN, FINAL = (0.8, 5e-3), (0.2, 1.5e-3)
"""Each round's share of the batches, and its highest learning rate."""

_WARM_UP = 0.05


def step_count(duration_s: float, effort: float) -> int:
    """Return how many batches to train on: more for more audio, up to a fixed number at half an hour."""
    return math.ceil(effort * max(MIN_STEPS, MAX_STEPS * min(1, math.sqrt(duration_s / 1800))))


class Fitting:
    """A network's way through `n_steps` batches, in rounds."""

    def __init__(self, network: ConvNetwork, n_steps: int, device: torch.device) -> None:
        self._network = network.to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._n_steps, self._device = n_steps, device
        self._segment_steps = network.layout.steps(SEGMENT_S)
        groups = [
            {"params": [each for each in network.parameters() if (each.ndim > 1) == decayed], "weight_decay": decay}
            for decayed, decay in ((True, WEIGHT_DECAY), (False, 0.0))
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)

    def run(self, examples: Examples, share: float, peak_rate: float, advance: Callable[[float], None]) -> None:
        """Train for this share of the batches, with a learning rate that rises briefly and falls to nothing."""
        self._network.train()
        n_steps = math.ceil(share * self._n_steps)
        for step in range(n_steps):
            done = (step + 0.5) / n_steps
            for group in self._optimiser.param_groups:
                group["lr"] = peak_rate * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
            rows, targets, counted = examples.batch(BATCH)
            with fast_arithmetic(self._device):
                logits = self._network(rows).float()
            self._optimiser.zero_grad()
            # Judged step by step, a chirp would count for a hundredth of a siren. Judged by segment, each is one miss.
            torch.autograd.backward([_loss(logits, targets, counted, steps) for steps in (1, self._segment_steps)])
            self._optimiser.step()
            advance(1)


def _loss(logits: Tensor, targets: Tensor, counted: Tensor, steps: int) -> Tensor:
    """Return the cross-entropy, summed over classes, of the highest score in each run of `steps`."""
    logits, targets, ignored = (max_pool1d(each.transpose(1, 2), steps) for each in (logits, targets, 1 - counted))
    weight = logits.new_tensor(POSITIVE_WEIGHT)
    return binary_cross_entropy_with_logits(logits, targets, 1 - ignored, pos_weight=weight) * logits.shape[1]
