"""Features of an array or a file in one call."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from earmark import audio
from earmark.features.spec import Spec, parse_spec
from earmark.features.stream import FeatureStream
from earmark.support.arrays import Floats
from earmark.support.files import PathLike

DEFAULT_SPEC = "logmel"


@dataclass(frozen=True, eq=False)
class Features:
    """Feature `values` of shape (n_frames, n_columns), the `times` of the frames' centres, and the columns' `names`."""

    values: Floats
    times: Floats
    names: list[str]


def extract(samples: ArrayLike, sample_rate: int, features: str | Spec = DEFAULT_SPEC) -> Features:
    """Compute features of audio in memory.

    Parameters
    ----------
    samples : array, shape (n_samples,) or (n_samples, n_channels)
        Floats with full scale at 1, or integer PCM.
    sample_rate : int
        In hertz.
    features : str
        A spec such as `"logmel+apgd(order=20)"`.

    Examples
    --------
    >>> features = extract(np.zeros(16_000), 16_000, "logmel+apgd")
    >>> features.values.shape, features.times[:2].tolist(), features.names[40]
    ((39, 552), [0.025, 0.05], 'apgd_0')
    """
    return _collect([audio.as_mono(samples)], parse_spec(features), audio.check_rate(sample_rate), 0.0)


def extract_file(
    path: PathLike,
    features: str | Spec = DEFAULT_SPEC,
    *,
    rate: int | None = None,
    channel: int | None = None,
    start: float = 0.0,
    duration: float | None = None,
) -> Features:
    """Compute features of a file, read in blocks and resampled to `rate` if one is given.

    `start` and `duration` pick a stretch, in seconds; times still count from the start of the file.
    """
    spec, info = parse_spec(features), audio.probe(path)
    own_rate = info.sample_rate
    rate = own_rate if rate is None else audio.check_rate(rate)
    first, stop = audio.sample_span(path, info.n_samples, own_rate, start, duration)
    blocks = audio.read_blocks(path, channel=channel, start=first, stop=stop)
    return _collect(audio.resampled(blocks, own_rate, rate), spec, rate, first / own_rate)


def rows_of(blocks: Iterable[Floats], stream: FeatureStream) -> Iterator[Floats]:
    """Yield the rows of a whole recording, a block at a time."""
    yield from map(stream.push, blocks)
    yield stream.finish()


def _collect(blocks: Iterable[Floats], spec: Spec, sample_rate: int, start_s: float) -> Features:
    stream = FeatureStream(spec, sample_rate)
    parts = [rows for rows in rows_of(blocks, stream) if len(rows)]
    values = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return Features(values, start_s + stream.grid.centres(np.arange(len(values))), spec.names())
