"""What the two decoders share, and the one that needs no extra: libsndfile."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import soundfile

from earmark.audio.channels import Block

BLOCK_SAMPLES = 1 << 16
# These codings keep no state from one sample to the next. FLAC reports itself as PCM, and also seeks exactly.
_EXACT_SEEKING = {"PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"}
_FITS_INT16 = {"PCM_S8", "PCM_U8", "PCM_16", "ULAW", "ALAW"}


class Decoder(Protocol):
    """An open recording."""

    sample_rate: int
    channels: int
    format: str
    seekable: bool
    stated_samples: int | None

    def trusts_length(self) -> bool:
        """Say whether `stated_samples` can be believed without decoding them all."""

    def blocks(self, start: int, block_samples: int) -> Iterator[Block]:
        """Yield blocks of at most `block_samples` until the audio ends or breaks off.

        `start` is exact if the recording is `seekable` or this is the first call, with 0; otherwise it is near.
        """


@dataclass(frozen=True)
class Repair:
    """A true `header` to read in place of all before byte `start`, for audio that ends at byte `stop`."""

    header: bytes
    start: int
    stop: int


class _RepairedFile(io.RawIOBase):
    """A file as it would be after a repair. The file itself is never changed."""

    def __init__(self, file: io.BufferedReader, repair: Repair) -> None:
        self._file, self._header = file, repair.header
        self._shift = repair.start - len(repair.header)
        self._size = repair.stop - self._shift
        self._at = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        wanted = memoryview(buffer)[: max(0, self._size - self._at)]
        head = self._header[self._at : self._at + len(wanted)]
        wanted[: len(head)] = head
        count = len(head)
        if count < len(wanted):
            self._file.seek(self._at + count + self._shift)
            count += self._file.readinto(wanted[count:])
        self._at += count
        return count


class _SoundFile(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Told the truth, soundfile seeks after every read, which corrupts MP3 and slows FLAC.
        return False


class Sndfile:
    """A `Decoder` for the formats that libsndfile reads."""

    def __init__(self, sound: _SoundFile) -> None:
        self._sound = sound
        self.sample_rate: int = sound.samplerate
        self.channels: int = sound.channels
        self.format: str = f"{sound.format} {sound.subtype}"
        self.seekable: bool = sound.subtype in _EXACT_SEEKING
        self.stated_samples: int | None = sound.frames if sound.frames < 2**62 else None
        self._dtype = np.int16 if sound.subtype in _FITS_INT16 else np.float32
        self._at = 0

    def trusts_length(self) -> bool:
        """Say whether `stated_samples` can be believed without decoding them all."""
        if self.stated_samples and self._sound.format == "FLAC":
            return any(len(block) for block in self.blocks(self.stated_samples - 1, 1))
        return self.stated_samples is not None

    def blocks(self, start: int, block_samples: int) -> Iterator[Block]:
        """Yield blocks until a read comes back empty or fails; `SoundFile.blocks` would invent the rest."""
        try:
            if start != self._at:
                self._at = self._sound.seek(start)
        except soundfile.LibsndfileError:
            return
        while True:
            block = np.empty((block_samples, self.channels), self._dtype)
            try:
                block = self._sound.read(out=block)
            except soundfile.LibsndfileError:
                # The read that meets damage has still decoded what came before it.
                if (count := self._position() - self._at) > 0:
                    yield block[:count]
                return
            if not len(block):
                return
            self._at += len(block)
            yield block

    def _position(self) -> int:
        try:
            return int(self._sound.tell())
        except soundfile.LibsndfileError:
            return self._at


@contextmanager
def open_sndfile(path: Path, repair: Repair | None) -> Iterator[Decoder]:
    """Open a file with libsndfile, by its content and never by its suffix."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        # libsndfile closes a descriptor that it fails to open, even when told not to.
        source = _RepairedFile(file, repair) if repair else os.dup(file.fileno())
        yield Sndfile(stack.enter_context(_SoundFile(source)))
