"""The recordings of a card. What was learnt of them last time is shown at once, while the card is read again."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from earmark.app.precedence import Precedence
from earmark.app.project import Project, path_in
from earmark.audio import AudioFile, Source, choose_channel, find_audio, probe
from earmark.errors import EarmarkError, InputError
from earmark.support.files import stamp_of, written_whole
from earmark.support.sites import sites_of

_SHOW_FIRST_S, _SHOW_EVERY_S = 0.05, 1.0


@dataclass(frozen=True, slots=True)
class CardEntry:
    """What a file held when it had this `stamp`, which includes the settings that it was read with."""

    stamp: str
    duration: float
    rate: int
    channels: int
    start: str | None

    @property
    def start_time(self) -> datetime | None:
        return datetime.fromisoformat(self.start) if self.start else None


@dataclass(frozen=True)
class Listing:
    """The card at one time: its recordings by name, and why other files cannot be read."""

    audio: Path
    entries: dict[str, CardEntry]
    failures: dict[str, str]
    version: int = 0

    @cached_property
    def seconds(self) -> float:
        return sum(entry.duration for entry in self.entries.values())

    @cached_property
    def channels(self) -> int:
        """The most that a recording has."""
        return max((entry.channels for entry in self.entries.values()), default=1)

    @cached_property
    def sites(self) -> dict[str, str]:
        # Those in the card's own folder share a site, which is slow to work out for each.
        site = sites_of(["x"], {"x": self.audio if self.audio.is_file() else self.audio / "x"})["x"]
        return {name: found or site for name, found in sites_of(self.entries).items()}


class Card:
    """The latest `listing`, and while the card is being read, how many files of how many are done."""

    def __init__(self, project: Project, lock: "threading.RLock", precedence: Precedence) -> None:
        self._project, self._lock, self._file = project, lock, project.cache / "recordings.json"
        self.listing = Listing(project.audio, {}, {})
        self.reading: tuple[int, int] | None = None
        self._was_found = self._is_wanted = False
        self._precedence = precedence
        with suppress(OSError, ValueError, TypeError, AttributeError):
            entries = {name: CardEntry(*facts) for name, facts in json.loads(self._file.read_bytes()).items()}
            self.listing = Listing(project.audio, entries, {})

    def is_found(self) -> bool:
        """Say whether the card is there, and read it again whenever it comes back."""
        found = self._project.is_card(self._project.audio)
        if found and not self._was_found:
            self.read()
        self._was_found = found
        return found

    def check_found(self) -> None:
        if not self._project.is_card(self._project.audio):
            raise InputError("The recordings are not there. Is the card plugged in?")

    def path(self, name: str) -> Path:
        """Return a recording's file. No other file can be reached through a name."""
        self.entry(name)
        self.check_found()
        return path_in(self._project.audio, name)

    def source(self, name: str) -> Source:
        """Return a recording's audio, from the channel in use."""
        return Source(self.path(name), channel=self._project.settings.channel)

    def entry(self, name: str) -> CardEntry:
        if name not in self.listing.entries:
            raise InputError(f"The card has no recording called {name}.")
        return self.listing.entries[name]

    def read(self) -> None:
        """Begin to read the card, or if that has begun, read it once more afterwards."""
        with self._lock:
            self._is_wanted = True
            if self.reading is None:
                self.reading = (0, 0)
                threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        if self.listing.entries:
            self._precedence.await_lull()
        self._is_wanted, audio = False, self._project.audio
        try:
            files = find_audio(audio) if self._project.is_card(audio) else []
            if files:
                with self._lock, suppress(OSError):
                    self._project.remember_card([file.name for file in files])
                self._examine(audio, files)
        except EarmarkError as error:
            self._show(audio, {}, {"": str(error)})
        finally:
            with self._lock:
                self.reading = None
                if self._is_wanted:
                    self.read()

    def _examine(self, audio: Path, files: list[AudioFile]) -> None:
        known, entries, failures = self.listing.entries, {}, {}
        due, options = time.monotonic() + _SHOW_FIRST_S, self._project.reading
        for done, file in enumerate(files):
            self.reading = done, len(files)
            self._precedence.give_way()
            entry, stamp = known.get(file.name), f"{stamp_of(file.path).decode()} {[*options.values()]}"
            try:
                entries[file.name] = entry if entry and entry.stamp == stamp else _entry(file.path, stamp, **options)
            except EarmarkError as error:
                failures[file.name] = str(error)
            if not known and time.monotonic() > due:
                self._show(audio, dict(entries), dict(failures))
                due = time.monotonic() + _SHOW_EVERY_S
        if self._project.is_card(audio):  # It was not pulled out half-way.
            self._show(audio, entries, failures)
            if entries != known:
                with suppress(OSError, EarmarkError), written_whole(self._file) as draft:
                    draft.write_text(json.dumps({name: astuple(each) for name, each in entries.items()}), "ascii")

    def _show(self, audio: Path, entries: dict[str, CardEntry], failures: dict[str, str]) -> None:
        if Listing(audio, entries, failures, self.listing.version) != self.listing:
            self.listing = Listing(audio, entries, failures, self.listing.version + 1)


def _entry(path: Path, stamp: str, channel: int | None, name_time: str | None) -> CardEntry:
    info = probe(path, name_time)
    if channel is not None:
        choose_channel(path, channel)  # A recording that lacks it is left out here, as every job leaves it out.
    start = info.start_time.isoformat() if info.start_time else None
    return CardEntry(stamp, info.duration_s, info.sample_rate, info.channels, start)
