"""M4A, video and the other formats that FFmpeg decodes, through the `[media]` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from earmark.audio.channels import Block
from earmark.audio.decoding import Decoder
from earmark.errors import AudioError
from earmark.support.extras import needs_extra

if TYPE_CHECKING:
    from av.container import InputContainer

# FFmpeg would follow a playlist to other files and to the network. It gets only these containers, and no protocol.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,asf,aac,amr,wv,mpegts,ogg,caf,wav,aiff,mp3,flac",
    "protocol_whitelist": "none",
}


class Media:
    """A `Decoder` for the first sound track of a file."""

    seekable = False
    stated_samples: int | None = None

    def __init__(self, path: Path, container: "InputContainer") -> None:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise AudioError(f"{path}: has no sound track that can be decoded")
        self._path, self._container, self._stream = path, container, container.streams.audio[0]
        self.sample_rate: int = self._stream.codec_context.sample_rate
        self.channels: int = self._stream.codec_context.layout.nb_channels
        self.format = f"{container.format.name.split(',')[0]} {self._stream.codec_context.name}".upper()

    def trusts_length(self) -> bool:
        """Say no: containers state a rounded duration, and `stream.frames` counts packets."""
        return False

    def blocks(self, start: int, block_samples: int) -> Iterator[Block]:
        """Yield blocks until the sound track ends or breaks off."""
        import av

        try:
            if start and self._stream.time_base:
                offset = int(start / self.sample_rate / self._stream.time_base) + (self._stream.start_time or 0)
                self._container.seek(offset, stream=self._stream)
            for frame in self._container.decode(self._stream):
                if (frame.sample_rate, frame.layout.nb_channels) != (self.sample_rate, self.channels):
                    raise AudioError(f"{self._path}: changes its sample rate or channels part way; convert it to WAV")
                # Packed samples come as one interleaved row, and planar ones as a row for each channel.
                rows = frame.to_ndarray()
                block = rows.T if frame.format.is_planar else rows.reshape(-1, self.channels)
                yield from np.split(block, range(block_samples, len(block), block_samples))
        except av.FFmpegError:
            return


@contextmanager
def open_media(path: Path) -> Iterator[Decoder]:
    """Open a file with FFmpeg, which is handed its bytes and can reach nothing else."""
    with needs_extra("media", f"{path}: reading this format"):
        import av

    with path.open("rb") as file:
        try:
            container = av.open(file, "r", container_options=_OPTIONS, metadata_errors="ignore")
        except (av.FFmpegError, OSError) as error:
            raise AudioError(f"{path}: is damaged, unfinished or not audio ({error.strerror})") from error
        with container:
            yield Media(path, container)
