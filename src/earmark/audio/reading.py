"""Recordings as mono samples, in blocks or whole."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from earmark.audio.channels import AVERAGE, EXCERPT_SAMPLES, Block, check_values, decide, to_mono
from earmark.audio.decoding import BLOCK_SAMPLES, stretch
from earmark.audio.flac import flac_blocks
from earmark.audio.probing import Examined, examine, explained, probe
from earmark.audio.resampling import resampled
from earmark.errors import AudioError
from earmark.support.arrays import Floats, to_samples
from earmark.support.files import PathLike

_LONG_FLAC_SAMPLES = 1 << 20  # a shorter stretch is not worth loading a compiled decoder for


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
        The channel to use, from 1, or 0 for the average; by default the average, unless that would harm the sound.
    start, stop
        The stretch to read, in samples. It equals that slice of a whole read in every format, but where the file is
        not `seekable`, all before it has to be decoded.
    block_samples
        The most that a block holds; it may hold fewer.

    Returns
    -------
    iterator of arrays
        Each has shape (n_samples,), with full scale at 1.

    Raises
    ------
    AudioError
        If the file cannot be read, has no such channel, or holds a sample that is not finite.

    Examples
    --------
    >>> [len(block) for block in read_blocks("card/dawn.flac", start=500, stop=3000, block_samples=1000)]
    [1000, 1000, 500]
    """
    file = examine(path)
    if start < 0 or (stop is not None and stop < 0) or block_samples < 1:
        raise AudioError(f"{path}: start and stop cannot be negative, and a block holds at least one sample")
    stop = file.info.n_samples if stop is None else min(stop, file.info.n_samples)
    return _blocks(file, _choose(file, channel), start, stop, block_samples)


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
        The channel to use, from 1, or 0 for the average; by default the average, unless that would harm the sound.
    start, duration
        The stretch to read, in seconds; by default all. It may run past the end, but not start there.

    Returns
    -------
    samples, rate
        An array of shape (n_samples,) with full scale at 1, and its sample rate in Hz.

    Raises
    ------
    AudioError
        If the file cannot be read, has no such channel or stretch, or holds a sample that is not finite.

    Examples
    --------
    >>> samples, rate = read("card/dawn.flac", rate=16_000, start=1, duration=2)
    >>> samples.shape, rate
    ((32000,), 16000)
    """
    info = probe(path)
    first, stop = sample_span(path, info.n_samples, info.sample_rate, start, duration)
    rate = info.sample_rate if rate is None else rate
    blocks = resampled(read_blocks(path, channel=channel, start=first, stop=stop), info.sample_rate, rate)
    return np.concatenate([np.empty(0, np.float32), *blocks]), rate


def sample_span(
    name: object, n_samples: int, sample_rate: int, start: float, duration: float | None
) -> tuple[int, int]:
    """Return the first sample and the stop of `duration` seconds from `start`: at least one, and none past the end.

    Examples
    --------
    >>> sample_span("dawn.wav", 1000, 100, 8.0, 5.0)
    (800, 1000)
    """
    length_s = n_samples / sample_rate
    if not 0 <= start < length_s:
        raise AudioError(f"{name}: cannot start at {start:g} s, because it runs from 0 to {length_s:g} s")
    if duration is not None and not duration > 0:
        raise AudioError(f"{name}: the duration must be more than 0 s, not {duration:g} s")
    first = min(to_samples(start, sample_rate), n_samples - 1)
    return first, min(first + max(1, to_samples(min(duration or length_s, length_s), sample_rate)), n_samples)


def _choose(file: Examined, channel: int | None) -> int:
    info = file.info
    if channel is None:
        if file.channel is None:
            file.channel = decide(partial(_excerpts, file), info.n_samples, info.channels, name=info.path)
        return file.channel
    if channel not in range(info.channels + 1):
        raise AudioError(
            f"{info.path}: has no channel {channel}; it has {info.channels}, counted from 1, "
            f"and {AVERAGE} is their average"
        )
    return int(channel)


def _excerpts(file: Examined, starts: Sequence[int]) -> Iterator[Block]:
    with explained(file.info.path), file.open() as decoder:
        for start in starts:
            if pieces := list(stretch(decoder, start, EXCERPT_SAMPLES)):
                yield np.concatenate(pieces)


def _blocks(file: Examined, channel: int, start: int, stop: int, block_samples: int) -> Iterator[Floats]:
    info = file.info
    if stop - start >= _LONG_FLAC_SAMPLES and info.format.startswith("FLAC") and not (info.flaw or file.pieces):
        with explained(info.path):
            for block in flac_blocks(info.path, start, stop, block_samples):
                yield to_mono(block, channel)
                start += len(block)
    if start >= stop:
        return
    at = start if info.seekable else 0
    with explained(info.path), file.open() as decoder:
        for block in stretch(decoder, at, stop - at, block_samples):
            if len(wanted := block[max(0, start - at) :]):
                mono = to_mono(wanted, channel)
                if block.dtype.kind == "f":
                    check_values(mono, info.path, max(at, start))
                yield mono
            at += len(block)
    if at < stop:
        raise AudioError(
            f"{info.path}: is damaged: only {at / info.sample_rate:.2f} s of its {info.duration_s:.2f} s can be decoded"
        )
