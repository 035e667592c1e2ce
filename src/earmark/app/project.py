"""A project: the ordinary folder that holds one card's labels, models, detections and results."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.support.files import fingerprint, stamp_of, written_whole
from earmark.support.names import safe_name
from earmark.support.searching import AUDIO_SUFFIXES, files_under, is_system_file

FORMAT, FORMAT_VERSION = "earmark-project", 2
SETTINGS, LABELS, HISTORY = "project.json", "labels.tsv", "history.jsonl"
RESULT_SUFFIXES = {".csv", ".png", ".html"}
_SAMPLES = 8


@dataclass(frozen=True)
class ProjectSettings:
    """What project.json holds.

    Attributes
    ----------
    audio, fingerprints
        Where the card was last, and a few of its recordings, by which it is known wherever it turns up.
    timezone, clock, name_time, channel
        As the commands take them.
    model, detections
        The names of those in use.
    thresholds
        For each table of detections, the score that each class must reach to count in the results.
    calibration
        For each site, or "" for all the others, its `full_scale`; and if that was measured, from which `calibrator`
        at what `level`.
    """

    audio: str
    fingerprints: dict[str, str] = field(default_factory=dict)
    timezone: str = ""
    clock: str = ""
    name_time: str = ""
    channel: int | None = None
    model: str = ""
    detections: str = ""
    thresholds: dict[str, dict[str, float]] = field(default_factory=dict)
    calibration: dict[str, dict[str, Any]] = field(default_factory=dict)


class Project:
    """The project in a `folder`. Its `settings` change only through `update`, which saves them first."""

    def __init__(self, folder: Path, settings: ProjectSettings | None = None) -> None:
        self.folder, self.settings = folder, settings or _read_settings(folder / SETTINGS)
        self.labels, self.history, self.cache = folder / LABELS, folder / HISTORY, folder / ".cache"
        self.models, self.detections = folder / "models", folder / "detections"
        self.results, self.imports = folder / "results", folder / ".uploads"

    @property
    def audio(self) -> Path:
        """The card: a folder, or one recording."""
        return Path(self.settings.audio)

    @property
    def reading(self) -> dict[str, Any]:
        """The options with which every job reads the card."""
        return {"channel": self.settings.channel, "name_time": self.settings.name_time or None}

    @property
    def thresholds(self) -> dict[str, float]:
        """Those of the detections in use."""
        return self.settings.thresholds.get(self.settings.detections, {})

    def model_file(self, name: str) -> Path:
        return self.models / f"{name}.earmark"

    def table_file(self, name: str) -> Path:
        return self.detections / f"{name}.tsv"

    def new_name(self, stem: str) -> str:
        """Return a name that no model or table has. Those that earmark trains are always numbered."""
        stem = safe_name(stem).replace(".", "-")
        names = (f"{stem}-{number}" if number > 1 or stem == "model" else stem for number in count(1))
        return next(name for name in names if not (self.model_file(name).exists() or self.table_file(name).exists()))

    def update(self, **changes: Any) -> None:
        """Save the settings, with any changes."""
        settings, path = replace(self.settings, **changes), self.folder / SETTINGS
        if not path.exists() or settings != _read_settings(path):
            with written_whole(path) as draft, draft.open("w", encoding="ascii") as file:
                json.dump({"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(settings)}, file, indent=1)
                file.flush()
                os.fsync(file.fileno())
        self.settings = settings

    def is_card(self, audio: Path) -> bool:
        """Say whether this project's recordings are there. Another card in the same slot does not pass for them."""
        paths = {path_in(audio, name): known for name, known in self.settings.fingerprints.items()}
        found = (_matches(path, stamp_of(path), known) for path, known in paths.items())
        return any(found) if paths else audio.exists()

    def remember_card(self, names: Sequence[str]) -> None:
        """Keep the fingerprints of a few recordings from across the card."""
        chosen = names[:: -(-len(names) // _SAMPLES)]
        self.update(fingerprints={name: found for name in chosen if (found := fingerprint(path_in(self.audio, name)))})

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other servers out, through SQLite, whose locks work on every system and end with their process."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.folder / ".lock", timeout=0)) as lock:
            try:
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                raise InputError(
                    f"{self.folder}: is already open in another `earmark app`; use that one's address, or stop it"
                ) from None
            yield


def path_in(audio: Path, name: str) -> Path:
    """Return the file of a recording on a card."""
    return audio if audio.name == name and audio.is_file() else audio / name


def find_project(audio: Path, folder: Path | None) -> Project:
    """Return the project in `folder`, or else the card's own in ~/earmark-projects; a new one is not yet saved."""
    audio = Path(os.path.normpath(audio.absolute()))
    if folder is None and (audio / SETTINGS).is_file():
        return Project(audio)
    if folder is None:
        folder = _usual_folder(audio)
    folder = folder.absolute()
    if not (folder / SETTINGS).exists():
        if not audio.exists():
            raise InputError(f"{audio}: no such file or folder")
        if audio.is_dir() and not any(files_under(audio, AUDIO_SUFFIXES)):
            raise InputError(f"{audio}: holds no audio files, such as .wav, .flac or .mp3")
        _check_free(folder)
        return Project(folder, ProjectSettings(str(audio)))
    project = Project(folder)
    if project.is_card(audio):
        return Project(folder, replace(project.settings, audio=str(audio)))
    if audio.exists() and audio != project.audio:
        raise InputError(
            f"{folder}: is the project of other recordings, last seen in {project.audio}; give another --project"
        )
    return project


def _usual_folder(audio: Path) -> Path:
    home = Path.home() / "earmark-projects"
    for path in sorted(home.glob(f"*/{SETTINGS}"), key=lambda path: path.stat().st_mtime, reverse=True):
        with suppress(InputError):
            project = Project(path.parent)
            is_known = project.settings.fingerprints and audio.exists()
            if project.is_card(audio) if is_known else project.audio == audio:
                return project.folder
    stem = safe_name(audio.name or "card")
    folders = (home / (f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def _check_free(folder: Path) -> None:
    """Refuse a folder of other things. A project that has lost only its settings is taken up again."""
    if folder.is_file():
        raise InputError(f"{folder}: is a file, and a project is a folder; give another --project")
    others = [path.name for path in folder.glob("*") if not is_system_file(path)]
    if others and HISTORY not in others:
        raise InputError(f"{folder}: holds other files, such as {others[0]}; give --project a new or empty folder")


@lru_cache(maxsize=4 * _SAMPLES)
def _matches(path: Path, stamp: bytes, known: str) -> bool:
    """Say whether a file has a fingerprint, or had it before it grew."""
    return fingerprint(path, int(known.partition(":")[0])) == known


def _read_settings(path: Path) -> ProjectSettings:
    try:
        values = json.loads(path.read_bytes())
        kind, version = values.pop("format"), int(values.pop("format_version"))
        if kind == FORMAT and version <= FORMAT_VERSION:
            return ProjectSettings(**values)
    except (ValueError, KeyError, TypeError, AttributeError):
        kind = None
    if kind == FORMAT:
        raise InputError(f"{path}: was written by a newer earmark; upgrade to open it")
    raise InputError(f"{path}: is damaged or not earmark's; move it away, which loses no label")
