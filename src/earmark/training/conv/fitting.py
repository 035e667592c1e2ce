"""The training loop of the `conv` network."""

import copy
import math
from collections.abc import Callable

import numpy as np
import torch

from earmark.model.floors import AHEAD_FRAMES
from earmark.model.windowed import Windowed
from earmark.support.arrays import Floats, Ints
from earmark.support.progress import still_working
from earmark.training.backend import fast_arithmetic, to_device
from earmark.training.conv.examples import Examples
from earmark.training.conv.loss import loss
from earmark.training.conv.network import ConvNetwork
from earmark.training.conv.optimiser import Optimiser
from earmark.training.conv.sampling import Sampler
from earmark.training.frames import Frames

MIN_STEPS, MAX_STEPS = 600, 2000
LEARNING_RATE = 8e-3
SEGMENT_S = 0.8
REVIEWS = 6
AVERAGED = 0.06  # of the batches: how far back the running mean of the weights remembers

_WARM_UP = 0.04
_PIECE_FRAMES = 4096


def step_count(duration_s: float, n_classes: int, effort: float) -> int:
    """Return how many batches to train on: more for more audio, up to half an hour, and for over ten classes."""
    for_audio = max(MIN_STEPS, MAX_STEPS * min(1, math.sqrt(duration_s / 1800)))
    return math.ceil(effort * for_audio * min(max(1, n_classes / 10) ** 0.3, 2))


def freedom_for(labelled_s: float) -> float:
    """Return how freely the pretrained layers may change. A few labels would make them forget more than they learn."""
    return float(np.clip(math.sqrt(labelled_s / 900), 0.3, 1))


class Fitting:
    """A network's way through `n_steps` batches.

    The hidden layers' learning rate is multiplied by `freedom`, and the last layer's divided by it.

    Attributes
    ----------
    averaged : ConvNetwork
        The running mean of its weights. That is the result, and is already good while the learning rate is high.
    """

    def __init__(
        self,
        network: ConvNetwork,
        frames: Frames,
        examples: Examples,
        n_steps: int,
        device: torch.device,
        freedom: float = 1,
    ) -> None:
        self._network = network.to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.averaged = copy.deepcopy(network).eval().requires_grad_(False)
        self._frames, self._examples, self._n_steps, self._device = frames, examples, n_steps, device
        self._segment_steps, self._freedom = network.layout.steps(SEGMENT_S), freedom
        self._optimiser, self._step = Optimiser(network, network.head[-1]), 0
        states = network.state_dict().values(), self.averaged.state_dict().values()
        self._pairs = [pair for pair in zip(*states, strict=True) if pair[0].is_floating_point()]

    def run(self, sampler: Sampler, until: float, advance: Callable[[float], None]) -> None:
        """Train until this share of the batches is done. The learning rate rises briefly, and falls to nothing."""
        first, between = self._step, max(40, math.ceil(self._n_steps / REVIEWS))
        for step in range(first, math.ceil(until * self._n_steps)):
            if step >= between and (step - first) % between == 0:
                sampler.review(self._peaks, self._segment_steps * self._network.layout.stride, self._examples.length)
            rows, states = self._examples.batch(sampler)
            with fast_arithmetic(self._device):
                logits = self._network(*to_device(self._device, rows)).float()
            torch.autograd.backward(loss(logits, torch.from_numpy(states).to(self._device), self._segment_steps))
            done = (step + 0.5) / self._n_steps
            rate = LEARNING_RATE * min(done / _WARM_UP, 1 - done)
            self._optimiser.step(rate * self._freedom, rate / self._freedom)
            for own, mean in self._pairs:
                mean.lerp_(own, min(1, max(8 / (step + 1), 1 / (AVERAGED * self._n_steps))))
            self._step += 1
            advance(1)

    def _peaks(self, recordings: Ints) -> Floats:
        scores = self.scores(recordings)
        peaks: Floats = np.maximum.reduceat(scores, np.arange(0, len(scores), self._segment_steps))
        return peaks

    def scores(self, recordings: Ints) -> Floats:
        """Return the averaged network's scores for these recordings, heard end to end."""

        def run(rows: Floats) -> Floats:
            with fast_arithmetic(self._device):
                logits = self.averaged(*to_device(self._device, (floors(rows) if floors else rows)[None]))
            return torch.sigmoid(logits[0].float()).cpu().numpy()

        window, floors = self.averaged.window, self.averaged.layout.floors
        before, after = window.before + (floors.before if floors else 0), window.after + AHEAD_FRAMES
        network = Windowed(run, before, after, np.empty((0, self._frames.n_classes), np.float32), window.stride)
        indices, size, parts = self._frames.within(recordings), max(_PIECE_FRAMES, 2 * before), []
        for start in range(0, len(indices), size):
            still_working()
            parts.append(network.push(self._frames.rows[indices[start : start + size]], start + size >= len(indices)))
        return np.concatenate(parts)
