"""The `conv` network: a spectrogram through convolutions over frequency and time to a logit for each class."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from earmark.model import Window
from earmark.training.backend import Standardise
from earmark.training.conv.layout import Layout

CHANNELS = (16, 32, 48, 64)
WIDTH = 160
DILATIONS = (1, 2, 4, 8)
TRUNK_AHEAD_S = 0.62
FLOOR_S = 2.56
MEMORIES_S = (0.64, 2.56)
DROPOUT = 0.15
SLOW_DROPOUT = 0.5  # an encoder's few, wide and unaugmented frames are otherwise learnt by heart
_DB_UNIT = 20.0
_MOST_DEVIATIONS = 4.0


class ConvNetwork(nn.Module):
    """Maps rows, shape (batch, n_frames, n_columns), to logits, shape (batch, n_steps, n_classes).

    Inside, arrays are (batch, channels, frequency, time). Each layer pads with zeros at the ends of its input.
    """

    def __init__(self, layout: Layout, standardise: Standardise, n_classes: int) -> None:
        super().__init__()
        self.layout, self.standardise = layout, standardise
        self.picture = _Picture(layout) if layout.bands else None
        self.quick = _Columns(layout.quick.tolist(), layout.stride, DROPOUT) if len(layout.quick) else None
        self.slow = _Columns(layout.slow.tolist(), layout.stride, SLOW_DROPOUT) if len(layout.slow) else None
        early = self.picture or self.quick
        ahead, dilations = 0, []
        for dilation in DILATIONS if early else ():
            ahead += dilation
            if ahead * layout.stride * layout.hop_s <= TRUNK_AHEAD_S:
                dilations.append(dilation)
        self.trunk = nn.ModuleList(_block(WIDTH, WIDTH, (1, 3), dilation=dilation) for dilation in dilations)
        self.memories = [2 ** round(math.log2(layout.steps(seconds))) for seconds in MEMORIES_S]
        self.head = nn.Sequential(
            nn.Dropout2d(DROPOUT),
            _block(WIDTH * (2 + len(self.memories)), WIDTH, (1, 1)),
            nn.Conv2d(WIDTH, n_classes, 1),
        )
        nn.init.constant_(self.head[-1].bias, -4.0)  # type: ignore[arg-type]
        before, after = (self.picture.before, self.picture.after) if self.picture else (0, 0)
        trunk = sum(dilations) * layout.stride
        self.window = Window(layout.stride, before + trunk + max(self.memories) * layout.stride, after + trunk)

    def forward(self, rows: Tensor) -> Tensor:
        scaled = self.standardise(rows) if self.quick or self.slow else rows
        parts = [self.picture(rows[..., self.layout.mel])] if self.picture else []
        parts += [self.quick(scaled)] if self.quick else []
        if parts:
            parts = [sum(parts[1:], parts[0])]
            for layer in self.trunk:
                parts = [parts[0] + layer(parts[0])]
        if self.slow:
            slow = self.slow(scaled)
            if self.training and parts:  # some crops go without, so that the other layers must learn too
                slow = slow * (torch.rand_like(slow[:, :1, :, :1]) > SLOW_DROPOUT)
            parts.append(slow)
        now = sum(parts[1:], parts[0])
        logits: Tensor = self.head(torch.cat([now, *_memory(now, self.memories)], dim=1))
        return logits[:, :, 0].transpose(1, 2)


class _Picture(nn.Module):
    """Convolutions over two views of a log-mel spectrogram, neither of which changes with the recording's gain.

    One is the height above each band's own recent floor, which removes the background and the microphone's colour.
    The other is the height above the mean of those floors, which keeps the shape of a long, steady sound.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.floor_frames = layout.frames(FLOOR_S)
        shapes = zip((2, *CHANNELS), CHANNELS, (layout.stride, 1, 1, 1), strict=False)
        self.layers = nn.Sequential(*(_block(a, b, (3, 3), stride=(2, stride)) for a, b, stride in shapes))
        self.project = _block(CHANNELS[-1], WIDTH, (math.ceil(layout.bands / 2 ** len(CHANNELS)), 1), padded=False)
        self.after = 2 + 1 + 3 * layout.stride
        self.before = self.after + self.floor_frames

    def forward(self, decibels: Tensor) -> Tensor:
        levels = decibels.transpose(1, 2)[:, :, None] / _DB_UNIT
        steady = functional.avg_pool2d(levels, (1, 5), 1, (0, 2), count_include_pad=False)
        floor = _recent_min(steady, self.floor_frames)
        views = torch.cat([levels - floor, levels - floor.mean(dim=1, keepdim=True)], dim=2).transpose(1, 2)
        # Soft limits keep a sound that follows digital silence within the range of ordinary recordings.
        views = 3 * torch.tanh(views / 3)
        picture: Tensor = self.project(self.layers(views.contiguous(memory_format=torch.channels_last)))
        return picture


class _Columns(nn.Module):
    """A linear map of some standardised columns at each step."""

    def __init__(self, columns: list[int], stride: int, dropout: float) -> None:
        super().__init__()
        self.columns, self.stride = nn.Buffer(torch.tensor(columns)), stride
        self.layers = nn.Sequential(nn.Dropout2d(dropout), _block(len(columns), WIDTH, (1, 1)))

    def forward(self, rows: Tensor) -> Tensor:
        # A column that was nearly constant in training can lie thousands of deviations out in new audio.
        own = rows[:, :: self.stride].index_select(2, self.columns).clamp(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        mapped: Tensor = self.layers(own.transpose(1, 2)[:, :, None])
        return mapped


def _block(
    n_in: int,
    n_out: int,
    kernel: tuple[int, int],
    stride: tuple[int, int] = (1, 1),
    dilation: int = 1,
    padded: bool = True,
) -> nn.Module:
    padding = (kernel[0] // 2 * padded, kernel[1] // 2 * dilation)
    convolution = nn.Conv2d(n_in, n_out, kernel, stride, padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(n_out), nn.ReLU(inplace=True))


def _delayed(values: Tensor, steps: int, fill: float) -> Tensor:
    return functional.pad(values, (steps, 0), value=fill)[..., :-steps]


def _recent_min(values: Tensor, length: int) -> Tensor:
    """The least of the last `length` values in time, in about log2(length) passes."""
    covered = 1
    while covered < length:
        shift = min(covered, length - covered)
        values, covered = torch.minimum(values, _delayed(values, shift, 1e4)), covered + shift
    return values


def _memory(now: Tensor, lengths: list[int]) -> list[Tensor]:
    """The means of the last steps for each of these lengths, which are powers of two, and the maximum for the last."""
    total, count, covered, pooled = now, torch.ones_like(now[:1, :1]), 1, []
    for length in lengths:
        while covered < length:
            total, count = total + _delayed(total, covered, 0), count + _delayed(count, covered, 0)
            covered *= 2
        pooled.append(total * count.reciprocal())
    return [*pooled, functional.max_pool2d(functional.pad(now, (covered - 1, 0)), (1, covered), 1)]
