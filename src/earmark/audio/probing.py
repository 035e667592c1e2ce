"""What a recording holds, and how to open it. Each file is examined once, so each notice is given once."""

import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path

import soundfile

from earmark.audio.decoding import BLOCK_SAMPLES, Decoder, open_sndfile
from earmark.audio.limits import check_rate
from earmark.audio.media import open_media
from earmark.errors import AudioError
from earmark.support.files import PathLike


@dataclass(frozen=True)
class AudioInfo:
    """What a recording holds."""

    path: Path
    sample_rate: int
    channels: int
    n_samples: int
    duration_s: float
    start_time: datetime | None
    format: str
    seekable: bool


@dataclass
class Source:
    """A recording that has been examined, with the channel chosen for it once that is known."""

    info: AudioInfo
    open: Callable[[], AbstractContextManager[Decoder]]
    channel: int | None = None


def probe(path: PathLike) -> AudioInfo:
    """Describe a recording."""
    return examine(path).info


def examine(path: PathLike) -> Source:
    """Return what is known of a file, looking afresh only if it has changed."""
    path = Path(path)
    with explained(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise AudioError(f"{path}: is a folder or a device, not an audio file")
        if status.st_size == 0:
            raise AudioError(f"{path}: is empty (0 bytes)")
        return _examine(path, status.st_size, (status.st_ino, status.st_mtime_ns, status.st_ctime_ns))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the errors of the system and of libsndfile into our own."""
    try:
        yield
    except FileNotFoundError as error:
        raise AudioError(f"{path}: no such file") from error
    except OSError as error:
        raise AudioError(f"{path}: cannot be read ({error.strerror})") from error
    except soundfile.LibsndfileError as error:
        raise AudioError(f"{path}: is damaged or not audio ({error.error_string.rstrip('.')})") from error


@lru_cache(maxsize=1 << 17)
def _examine(path: Path, size: int, version: object) -> Source:
    opener = partial(open_media, path) if path.suffix.lower() in {".m4a", ".mp4"} else partial(open_sndfile, path, None)
    with opener() as decoder:
        check_rate(decoder.sample_rate, path)
        n = decoder.stated_samples if decoder.trusts_length() else None
    if n is None:
        with opener() as decoder:
            n = sum(map(len, decoder.blocks(0, BLOCK_SAMPLES)))
    rate = decoder.sample_rate
    return Source(AudioInfo(path, rate, decoder.channels, n, n / rate, None, decoder.format, decoder.seekable), opener)
