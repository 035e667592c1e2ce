"""The feature rows of a data set's recordings, computed on every core and cached."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high

from earmark.datasets import Dataset
from earmark.model import Frontend, Source
from earmark.support.arrays import Floats
from earmark.support.console import progress
from earmark.support.cores import worker_count


@dataclass(frozen=True)
class Reading:
    """How training audio is read: which channel, and on which workers."""

    channel: int | None = None
    jobs: int | None = None
    scheduler: str | None = None


def natural_rate(dataset: Dataset) -> int:
    """Return the highest sample rate that is usual for some class, so that none loses its top frequencies."""
    rates: dict[str, list[int]] = {}
    for recording in dataset.recordings:
        for label in recording.labels:
            rates.setdefault(label, []).append(recording.sample_rate)
    return max(map(median_high, rates.values()))


def dataset_rows(dataset: Dataset, frontend: Frontend, reading: Reading) -> Iterator[Floats]:
    """Yield each recording's rows, in order."""
    hours = [recording.duration_s / 3600 for recording in dataset.recordings]
    with progress("Features", sum(hours), "h") as advance, ThreadPoolExecutor(worker_count(reading.jobs)) as pool:
        results = pool.map(lambda each: _file_rows(frontend, each.path, reading.channel), dataset.recordings)
        for rows, length in zip(results, hours, strict=True):
            advance(length)
            yield rows


def _file_rows(frontend: Frontend, path: Path, channel: int | None) -> Floats:
    return frontend.cached_rows(Source(path, channel=channel))
