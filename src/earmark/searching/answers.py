"""The files that a search takes its examples and answers from."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from earmark.datasets import Dataset, load_dataset
from earmark.datasets.pairing import UnmatchedError
from earmark.errors import InputError
from earmark.labels import Event, Events, read_events
from earmark.labels.frames import as_events
from earmark.labels.joining import row_key, with_classes
from earmark.labels.names import is_audio_name
from earmark.outputs import read_record
from earmark.support.console import listed, notice
from earmark.support.record import relative_name


@dataclass(frozen=True)
class AnswerFile:
    """A folder, table or clip of examples, and the options that it is read with."""

    path: Path
    labels: tuple[Path, ...] = ()
    label_column: str | None = None
    encoding: str | None = None

    def recorded(self, folder: Path) -> dict[str, Any]:
        """Return it as a run record in `folder` holds it."""
        paths = {
            "path": relative_name(self.path, folder),
            "labels": [relative_name(each, folder) for each in self.labels],
        }
        return vars(self) | paths

    def earlier(self) -> list[Self]:
        """Return the files that it was itself searched from, if it is a table of hits."""
        record = read_record(self.path) if self.path.is_file() else None
        if record is None or record.command != "search":
            return []
        folder = record.path.parent
        return [
            type(self)(
                (folder / each["path"]).resolve(),
                tuple(folder / name for name in each["labels"]),
                each["label_column"],
                each["encoding"],
            )
            for each in record.settings.get("examples", ())
        ]

    def rows(self, card: Mapping[str, Path]) -> list[Event]:
        """Return its rows, each with the path of its audio. A table may name the recordings of the `card`."""
        options: dict[str, Any] = {"label_column": self.label_column, "encoding": self.encoding}
        if not self.path.exists():
            raise InputError(f"{self.path}: no such file or folder")
        if self.labels or self.path.is_dir():
            return rows_of(load_dataset(self.path, labels=self.labels or None, **options))
        if is_audio_name(self.path.name):
            return [Event(0.0, float("inf"), self.path.stem, filename=str(self.path.absolute()))]
        table = read_events(self.path, **options)
        rows = [row for row in table.rows if row.verdict != "" and (row.label or row.verdict)]
        places = {name: _place(table, name, card) for name in {row.filename for row in rows}}
        if not table.guessed and all(places.values()):
            if table.partial and not rows:
                notice(
                    f"{self.path}: has no verdict yet; put yes or no in that column, and save it under the same name"
                )
            return [replace(row, filename=str(places[row.filename])) for row in rows]
        try:
            return rows_of(load_dataset(self.path, **options))
        except UnmatchedError:
            return rows_of(load_dataset([*card.values()], labels=self.path, **options))


def with_earlier(files: Sequence[AnswerFile]) -> list[AnswerFile]:
    """Put before each table of hits the files that it was searched from, so that no answer is lost between rounds."""
    given = {file.path.resolve() for file in files}
    earlier = {each.path: each for file in files for each in file.earlier() if each.path not in given}
    if lost := [path for path in earlier if not path.exists()]:
        notice(
            f"an earlier round's answers are left out, as they have moved; name them with --verdicts: {_listed(lost)}"
        )
    if found := [each for each in earlier.values() if each.path not in lost]:
        notice(f"also using the examples and answers in {_listed(each.path for each in found)}")
    return [*found, *files]


def rows_of(dataset: Dataset) -> list[Event]:
    """Return a data set's rows, each with the path of its audio."""
    return [replace(row, filename=str(each.path.absolute())) for each in dataset.recordings for row in each.rows]


def rows_in_memory(labels: Iterable[Event]) -> list[Event]:
    """Return the rows of events or a DataFrame, each with the path of its audio if the table knows that."""
    table = as_events(labels)
    return [replace(row, filename=str(table.place(row.filename) or row.filename)) for row in table.rows]


def merged(rows: Iterable[Event], card: Mapping[str, Path]) -> Sequence[Event]:
    """Return rows with each class and recording spelt one way. Of two verdicts on one sound, the later stands."""
    rows = (
        replace(row, filename=row.filename and str(_whole(card.get(row.filename, Path(row.filename))))) for row in rows
    )
    latest = {(row.filename, row_key(row), row.verdict == "checked"): row for row in rows if row.verdict != ""}
    return with_classes(Events(latest.values()), "the examples").rows


def _place(table: Events, name: str, card: Mapping[str, Path]) -> Path | None:
    path = table.place(name)
    path = path if path is not None and path.is_file() else card.get(name)
    return path and _whole(path)


def _whole(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _listed(paths: Iterable[Path]) -> str:
    return listed([path.name for path in paths])
