"""Recordings as workers are told of them, and the stretches that they are cut into."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self, TypeVar

from earmark import audio
from earmark.audio import AudioFile, AudioInfo, Source
from earmark.errors import AudioError
from earmark.support.files import stamp_of

Item = TypeVar("Item")

STRETCH_S = 300
"""The longest stretch. The audio read twice where two meet is then a few per cent."""
FEW_FILES = 100
_FEW_BYTES = 1 << 27
_BATCH_ITEMS = 64
_BATCHES_PER_WORKER = 8


@dataclass(frozen=True, slots=True)
class SurveyedFile:
    """A file that has been probed. `stamp` changes whenever its content can have."""

    name: str
    info: AudioInfo
    channel: int
    stamp: bytes
    gain: float | None = None

    def to_json(self) -> bytes:
        """Return what probing found, so that a later run need not open the file."""
        start = self.info.start_time and self.info.start_time.isoformat()
        return json.dumps([vars(self.info) | {"path": None, "start_time": start}, self.channel]).encode()

    @classmethod
    def from_json(cls, stored: bytes, file: AudioFile, stamp: bytes) -> Self:
        """Undo `to_json`."""
        facts, channel = json.loads(stored)
        start = facts["start_time"] and datetime.fromisoformat(facts["start_time"])
        facts |= {"path": file.path, "start_time": start, "silences": tuple(map(tuple, facts["silences"]))}
        return cls(file.name, AudioInfo(**facts), channel, stamp)

    def source(self) -> Source:
        """Return its audio."""
        return Source(self.info.path, channel=self.channel)

    def check_unchanged(self) -> None:
        """Refuse a file that is no longer the one that was probed."""
        if stamp_of(self.info.path) != self.stamp:
            raise AudioError(f"{self.info.path}: changed or vanished during the run; is it still being written?")


@dataclass(frozen=True, slots=True)
class Stretch:
    """Whole seconds of a recording from `start_s` up to `stop_s`, which is None for the last.

    `details` are those that the task has for the recording.
    """

    recording: SurveyedFile
    start_s: int = 0
    stop_s: int | None = None
    details: Any = field(default=None, compare=False)

    @property
    def duration_s(self) -> float:
        """The length in seconds."""
        return (self.stop_s or self.recording.info.duration_s) - self.start_s


def probed(channel: int | None, name_time: str | None, file: AudioFile) -> SurveyedFile:
    """Probe a file and choose its channel."""
    stamp = stamp_of(file.path)
    return SurveyedFile(file.name, audio.probe(file.path, name_time), audio.choose_channel(file.path, channel), stamp)


def are_few(files: Sequence[AudioFile]) -> bool:
    """Say whether these files are examined in about the time that workers take to start."""
    sizes = (int(stamp_of(file.path).partition(b" ")[0] or 0) for file in files)
    return len(files) == 1 or (len(files) <= FEW_FILES and sum(sizes) <= _FEW_BYTES)


def is_brief(stretches: Sequence[Stretch], light: bool) -> bool:
    """Say whether these stretches are analysed in about the time that workers take to start."""
    seconds = sum(stretch.duration_s for stretch in stretches)
    return len(stretches) == 1 or (len(stretches) <= FEW_FILES and seconds <= STRETCH_S * (4 if light else 0.1))


def cut(recording: SurveyedFile) -> list[Stretch]:
    """Return equal stretches that depend on the recording alone, so that results do not depend on the workers."""
    duration_s = recording.info.duration_s
    count = math.ceil(duration_s / STRETCH_S) if recording.info.seekable else 1
    starts = [int(index * duration_s / count) for index in range(count)]
    return [Stretch(recording, start, stop) for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def batched(items: Sequence[Item], seconds: Callable[[Item], float], n_workers: int) -> Iterator[list[Item]]:
    """Group short items, so that a task outweighs the cost of sending it, while every worker still gets several."""
    most = min(_BATCH_ITEMS, math.ceil(len(items) / (_BATCHES_PER_WORKER * n_workers)))
    batch, total_s = list[Item](), 0.0
    for item in items:
        batch.append(item)
        total_s += seconds(item)
        if len(batch) >= most or total_s >= STRETCH_S / 2:
            yield batch
            batch, total_s = [], 0.0
    if batch:
        yield batch
