"""What makes a long recording quick to look at, made in the background when it is first opened and then kept.

That is its overview, and where its format cannot be read from the middle, a copy that can.
"""

import hashlib
import math
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from earmark.audio import Source, probe
from earmark.errors import EarmarkError
from earmark.reports import zoom
from earmark.support.arrays import Floats
from earmark.support.files import stamp_of, written_whole

LIMIT_BYTES = 4 << 30
_KEPT_OPEN = 8
_PATIENCE_S = 0.3


@dataclass
class Overview:
    """The `levels`, of which the first `n_done` columns are known, and why there will be no more."""

    levels: zoom.Levels
    n_done: int
    worker: threading.Thread | None = None
    error: EarmarkError | None = None


class Overviews:
    """The overviews and copies in a `folder`, from which the least recently used go first."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._open = folder, dict[Path, Overview]()
        self._lock, self._turns = threading.Lock(), threading.Semaphore(2)

    def seekable(self, source: Source) -> Source:
        """Return a recording's audio, from its copy once there is one."""
        if _needs_copy(source):
            if (copy := self._place(source).with_suffix(".flac")).exists():
                return Source(copy)
            self._overview(source)
        return source

    def picture(self, source: Source, window: zoom.View) -> tuple[zoom.Picture, float]:
        """Return a picture, and the share of the recording that is ready to be drawn at this scale."""
        if window.stop - window.first <= zoom.DIRECT_SAMPLES:
            return zoom.from_audio(self.seekable(source), window), 1.0
        overview = self._overview(source)
        if overview.worker and not overview.n_done:
            overview.worker.join(_PATIENCE_S)
        if overview.error:
            with self._lock:
                self._open.pop(self._place(source), None)
            raise overview.error
        ready = overview.n_done / len(overview.levels)
        return zoom.from_overview(overview.levels, source.sample_rate, window), ready

    def _place(self, source: Source) -> Path:
        identity = ascii([source.path, stamp_of(_file_of(source)), source.channel])
        return self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.npy"

    def _overview(self, source: Source) -> Overview:
        place = self._place(source)
        with self._lock:
            overview = self._open.pop(place) if place in self._open else self._loaded_or_begun(source, place)
            self._open[place] = overview
            for old in [each for each in self._open.items() if each[1].worker is None][:-_KEPT_OPEN]:
                del self._open[old[0]]
        return overview

    def _loaded_or_begun(self, source: Source, place: Path) -> Overview:
        if not _needs_copy(source) or place.with_suffix(".flac").exists():
            with suppress(OSError, ValueError, EOFError):
                os.utime(place)
                levels = np.load(place, mmap_mode="r")
                return Overview(levels, len(levels))
        n_columns = math.ceil(source.n_samples / zoom.OVERVIEW_SAMPLES)
        overview = Overview(np.zeros((n_columns, zoom.OVERVIEW_BINS), np.uint8), 0)
        overview.worker = threading.Thread(target=self._make, args=(source, place, overview), daemon=True)
        overview.worker.start()
        return overview

    def _make(self, source: Source, place: Path, overview: Overview) -> None:
        with self._turns:
            try:
                blocks = _copying(source, place.with_suffix(".flac")) if _needs_copy(source) else source.blocks()
                for columns in zoom.overview_of(blocks):
                    overview.levels[overview.n_done : overview.n_done + len(columns)] = columns
                    overview.n_done += len(columns)
            except EarmarkError as error:
                overview.error = error
            else:
                with suppress(OSError):  # On a full disk it serves from memory.
                    self._make_room()
                    with written_whole(place) as draft:
                        np.save(draft, overview.levels)
            finally:
                overview.worker = None

    def _make_room(self) -> None:
        total = 0
        for file in sorted(self._folder.glob("*"), key=lambda file: file.stat().st_mtime, reverse=True)[1:]:
            if (total := total + file.stat().st_size) > LIMIT_BYTES:
                with suppress(OSError):  # Windows keeps a file that is in use.
                    file.unlink()


def _file_of(source: Source) -> Path:
    assert source.path is not None
    return source.path


def _needs_copy(source: Source) -> bool:
    info = probe(_file_of(source))
    return not info.seekable and info.n_samples > zoom.DIRECT_SAMPLES


def _copying(source: Source, copy: Path) -> Iterator[Floats]:
    """Yield a recording's blocks, and write them to a file for as long as that can be done."""
    blocks = source.blocks()
    with (
        suppress(OSError, soundfile.LibsndfileError),
        written_whole(copy) as draft,
        soundfile.SoundFile(draft, "w", source.sample_rate, 1, "PCM_16", compression_level=0) as file,
    ):
        for block in blocks:
            yield block
            file.write(block.clip(-1, 1))
    yield from blocks
