"""Recordings as mono samples, in blocks or whole."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from earmark.audio.channels import AVERAGE, EXCERPT_SAMPLES, Block, check_values, decide, mix
from earmark.audio.decoding import BLOCK_SAMPLES, Decoder
from earmark.audio.probing import Source, examine, explained, probe
from earmark.audio.resampling import resampled
from earmark.errors import AudioError
from earmark.support.arrays import Floats, to_samples
from earmark.support.files import PathLike


def choose_channel(path: PathLike, channel: int | None = None) -> int:
    """Return the channel to analyse: 0 for the average of all, or one counted from 1.

    A `channel` that is given is checked and returned. Otherwise excerpts from the whole file decide, once: the
    average, unless channels would cancel or only one has sound. Then the loudest is taken, with a notice.
    """
    return _choose(examine(path), channel)


def read_blocks(
    path: PathLike,
    *,
    channel: int | None = None,
    start: int = 0,
    stop: int | None = None,
    block_samples: int = BLOCK_SAMPLES,
) -> Iterator[Floats]:
    """Yield a recording as finite, mono float32 blocks at its own rate.

    Parameters
    ----------
    path
        The audio file.
    channel
        As for `choose_channel`.
    start, stop
        The stretch to read, in samples. It equals that slice of a whole read in every format, but where the file is
        not `seekable`, all before it has to be decoded.
    block_samples
        The most that a block holds; it may hold fewer.
    """
    source = examine(path)
    if start < 0 or (stop is not None and stop < 0) or block_samples < 1:
        raise AudioError(f"{path}: start and stop cannot be negative, and a block holds at least one sample")
    stop = source.info.n_samples if stop is None else min(stop, source.info.n_samples)
    return _blocks(source, _choose(source, channel), start, stop, block_samples)


def read(
    path: PathLike,
    *,
    rate: int | None = None,
    channel: int | None = None,
    start: float = 0.0,
    duration: float | None = None,
) -> tuple[Floats, int]:
    """Return a recording as mono float32 samples, and their rate.

    Parameters
    ----------
    path
        The audio file.
    rate
        The sample rate to convert to, in Hz; by default the file's own.
    channel
        As for `choose_channel`.
    start, duration
        The stretch to read, in seconds; by default all. It may run past the end, but not start there.
    """
    info = probe(path)
    if not 0 <= start < info.duration_s:
        raise AudioError(f"{path}: cannot start at {start:g} s, because it runs from 0 to {info.duration_s:g} s")
    if duration is not None and (duration < 0 or math.isnan(duration)):
        raise AudioError(f"{path}: the duration must be 0 s or more, not {duration:g} s")
    first = to_samples(start, info.sample_rate)
    stop = None if duration is None else first + to_samples(min(duration, info.duration_s), info.sample_rate)
    rate = info.sample_rate if rate is None else rate
    blocks = resampled(read_blocks(path, channel=channel, start=first, stop=stop), info.sample_rate, rate)
    return np.concatenate([np.empty(0, np.float32), *blocks]), rate


def _choose(source: Source, channel: int | None) -> int:
    info = source.info
    if channel is None:
        if source.channel is None:
            source.channel = decide(partial(_excerpts, source), info.n_samples, info.channels, name=info.path)
        return source.channel
    if channel not in range(info.channels + 1):
        raise AudioError(
            f"{info.path}: has no channel {channel}; it has {info.channels}, counted from 1, "
            f"and {AVERAGE} is their average"
        )
    return int(channel)


def _excerpts(source: Source, starts: Sequence[int]) -> Iterator[Block]:
    with explained(source.info.path), source.open() as decoder:
        for start in starts:
            if pieces := list(_stretch(decoder, start, EXCERPT_SAMPLES, EXCERPT_SAMPLES)):
                yield np.concatenate(pieces)


def _stretch(decoder: Decoder, start: int, n_samples: int, block_samples: int) -> Iterator[Block]:
    for block in decoder.blocks(start, min(block_samples, n_samples)):
        yield block[:n_samples]
        if (n_samples := n_samples - len(block)) <= 0:
            return


def _blocks(source: Source, channel: int, start: int, stop: int, block_samples: int) -> Iterator[Floats]:
    if start >= stop:
        return
    info = source.info
    at = start if info.seekable else 0
    with explained(info.path), source.open() as decoder:
        for block in _stretch(decoder, at, stop - at, block_samples):
            if len(wanted := block[max(0, start - at) :]):
                mono = mix(wanted, channel)
                if block.dtype.kind == "f":
                    check_values(mono, info.path, max(at, start))
                yield mono
            at += len(block)
    if at < stop:
        raise AudioError(
            f"{info.path}: is damaged: only {at / info.sample_rate:.2f} s of its {info.duration_s:.2f} s can be decoded"
        )
