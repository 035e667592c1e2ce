"""The frames of a FLAC file: its true length, whether it was joined from several, and a quick way through them.

libsndfile stops where the header says. Every frame carries its own number, so a few of them show whether the header
is true, and only a file in doubt is searched from end to end.
"""

import mmap
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from earmark.audio.mp3 import after_id3
from earmark.audio.structure import JOINED, UNFINISHED, Repair, Structure
from earmark.errors import AudioError
from earmark.support.arrays import Floats

_HEADER = re.compile(rb"fLaC[\x00\x80]\x00\x00\x22.{34}", re.DOTALL)
_FIELDS = slice(18, 26)  # the rate, channels and bits, and then the length
_LENGTH_BITS = 36
_BLOCK_SAMPLES = (0, 192, 576, 1152, 2304, 4608, 0, 0, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768)
_MAX_FRAME_BYTES = 1 << 21
_EVEN_LOOKS = 16
_NEAR_BYTES = 1 << 16
_READ_BYTES = 1 << 20


class _Stream:
    """One FLAC file's bytes, from its header at `start` up to `stop`."""

    def __init__(self, data: mmap.mmap, start: int, stop: int) -> None:
        self._data, self._start, self._stop = data, start, stop
        self._header = data[start : start + _FIELDS.stop]
        self.sound, self.stated = divmod(int.from_bytes(self._header[_FIELDS]), 1 << _LENGTH_BITS)
        at, is_last = start + 4, False
        while not is_last and at < stop:
            at, is_last = at + 4 + int.from_bytes(data[at + 1 : at + 4]), data[at] >= 0x80
        self.usual_count = int.from_bytes(self._header[10:12])
        self._audio, self._first = at, data[at : at + 4].ljust(4, b"\0")
        self._last, self.length = self._last_frame()

    def seems_single(self) -> bool:
        """Say whether no header lies near an end, and frame numbers rise: at even steps, and ever nearer each end."""
        if _HEADER.search(self._data, self._last) or _HEADER.search(self._data, self._audio, self._audio + _NEAR_BYTES):
            return False
        size = self._stop - self._audio
        nearer = [size >> shift for shift in range(4, size.bit_length() - 6, 2)]
        places = [*(size * step // _EVEN_LOOKS for step in range(_EVEN_LOOKS)), *nearer, *(size - by for by in nearer)]
        found = filter(None, (self._next_frame(self._audio + place + 1) for place in sorted(places)))
        return all(earlier[1] <= later[1] for earlier, later in pairwise(found))

    def repair(self) -> Repair:
        """Return the stream with a header that counts all its frames."""
        length = max(self.stated, self.length)
        fields = (self.sound << _LENGTH_BITS | length % (1 << _LENGTH_BITS)).to_bytes(8)
        return self._header[: _FIELDS.start] + fields, range(self._start + _FIELDS.stop, self._stop)

    def frame_with(self, sample: int) -> tuple[int, int] | None:
        """Return the byte and the sample at which the frame that holds this sample seems to begin."""
        places = range(self._audio, self._last + 1)
        after = bisect_right(places, sample, key=lambda at: (self._next_frame(at) or (at, sample + 1))[1])
        return self._next_frame(places[after - 1]) if after else None

    def _last_frame(self) -> tuple[int, int]:
        """Return the byte at which the last frame begins, and the sample at which it ends."""
        at = self._stop
        while (at := self._data.rfind(self._first[:2], max(self._audio, self._stop - _MAX_FRAME_BYTES), at)) >= 0:
            if samples := self._samples_of(at):
                return at, samples.stop
        return self._audio, 0

    def _next_frame(self, at: int) -> tuple[int, int] | None:
        """Return the byte and the sample at which the first frame from byte `at` on begins."""
        stop = min(self._stop, at + _MAX_FRAME_BYTES)
        while (at := self._data.find(self._first[:2], at, stop)) >= 0:
            if samples := self._samples_of(at):
                return at, samples.start
            at += 1
        return None

    def _samples_of(self, at: int) -> range | None:
        """Return the samples in the frame at byte `at`, if one begins there."""
        head = self._data[at : at + 16].ljust(16, b"\0")
        if head[0] != 0xFF or (head[2] ^ self._first[2]) & 0x0F or (head[3] ^ self._first[3]) & 0x0F:
            return None
        # The number is coded as a character is in UTF-8.
        ones = 8 - (head[4] ^ 0xFF).bit_length()
        number, end = head[4] & 0x7F >> ones, 4 + max(1, ones)
        for byte in head[5:end]:
            number = number << 6 | byte & 0x3F
        size_bytes, rate_bytes = {6: 1, 7: 2}.get(head[2] >> 4, 0), {12: 1, 13: 2, 14: 2}.get(head[2] & 0x0F, 0)
        if _crc8(head[: end + size_bytes + rate_bytes + 1]):
            return None
        n_samples = int.from_bytes(head[end : end + size_bytes]) + 1 if size_bytes else _BLOCK_SAMPLES[head[2] >> 4]
        first = number if head[1] & 1 else number * self.usual_count
        return range(first, first + n_samples)


def flac_structure(file: BinaryIO, size: int) -> Structure | None:
    """Examine a file of `size` bytes, or return None if it is not FLAC."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if not _HEADER.match(data, start := after_id3(data, 0)):
            return None
        whole = _Stream(data, start, size)
        if whole.length == whole.stated and whole.seems_single():
            return Structure()
        starts = [match.start() for match in _HEADER.finditer(data, start)]
        if len(starts) == 1:
            # An encoder that writes to a pipe states no length, which is no flaw.
            return Structure((whole.repair(),), UNFINISHED if 0 < whole.stated < whole.length else None)
        parts = [_Stream(data, *span) for span in pairwise([*starts, size])]
        if any(part.sound != whole.sound for part in parts):
            raise AudioError(f"{file.name}: {JOINED}, which differ in rate, channels or bits; use the separate files")
        return Structure(tuple(part.repair() for part in parts), JOINED)


def flac_blocks(path: Path, start: int, stop: int, block_samples: int) -> Iterator[Floats]:
    """Yield the samples that libsndfile would, shape (n_samples, n_channels), over twice as fast.

    They end early at any frame that is damaged or unusual, from which libsndfile has to go on.
    """
    from earmark.audio.flac_kernel import MAX_ORDER, decode_frames

    with path.open("rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
            stream = _Stream(whole, after_id3(whole, 0), len(whole))
            if (found := stream.frame_with(start)) is None:
                return
        n_channels, n_bits, at = (stream.sound >> 5 & 7) + 1, (stream.sound & 31) + 1, found[1]
        space = np.zeros((n_channels, MAX_ORDER + stream.usual_count), np.int64), np.zeros(MAX_ORDER, np.int64)
        data, used, held = np.zeros(2 * _READ_BYTES + 8, np.uint8), 0, 0
        file.seek(found[0])
        while at < stop and at <= start and n_bits <= 24:
            if held - used < _READ_BYTES:
                data[: held - used], held, used = data[used:held], held - used, 0
                held += file.readinto(data[held:-8].data)
            block = np.empty((n_channels, min(block_samples, stop - at + stream.usual_count)), np.float32)
            count, n_bytes = decode_frames(data[used : held + 8], at, stream.usual_count, n_bits, *space, block)
            if at + count <= start:
                return
            yield block[:, start - at : min(count, stop - at)].T
            start = at = at + count
            used += n_bytes


def _crc8(data: bytes) -> int:
    """Return 0 for a frame's header with its checksum."""
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x107) if crc & 0x80 else crc << 1
    return crc
