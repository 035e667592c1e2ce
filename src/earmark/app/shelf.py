"""The project's models and tables of detections, each read once and held until its file changes."""

import filecmp
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.app.precedence import Precedence
from earmark.app.project import Project
from earmark.errors import EarmarkError, InputError
from earmark.outputs import read_record
from earmark.support.files import file_digest, stamp_of, written_whole
from earmark.support.searching import is_system_file

if TYPE_CHECKING:
    from earmark.review import Detections


@dataclass
class ShelvedTable:
    """A table that is being read by `reader`, and then its `detections` or the `problem` with it.

    Whether it `needs_review` was last worked out at the answers' revision `judged_at`.
    """

    version: str
    reader: threading.Thread
    detections: "Detections | None" = None
    problem: str = ""
    by_class: dict[str, "Detections"] = field(default_factory=dict)
    needs_review: bool = True
    judged_at: int = -1


class Shelf:
    """What is in the folders `models` and `detections`."""

    def __init__(self, project: Project, precedence: Precedence) -> None:
        self._project, self._precedence, self._lock = project, precedence, threading.Lock()
        self._table: ShelvedTable | None = None

    def models(self) -> list[dict[str, Any]]:
        """Describe each model that can be read, the oldest first."""
        return [
            {
                "name": file.stem,
                "made": datetime.fromtimestamp(file.stat().st_mtime).isoformat(timespec="minutes"),
                "classes": manifest["classes"],
                "has_detections": self._project.table_file(file.stem).exists(),
            }
            for file in _files(self._project.models, ".earmark")
            if (manifest := _manifest(file, stamp_of(file)))
        ]

    def training_of(self, name: str) -> dict[str, Any]:
        """Return a model's record of its training."""
        file = self._project.model_file(name)
        return dict(_manifest(file, stamp_of(file)).get("training", {}))

    def tables(self) -> list[str]:
        return [file.stem for file in _files(self._project.detections, ".tsv") if "." not in file.stem]

    def add_model(self, file: Path) -> str:
        """Copy a detector here, unless it is here already, and return its name."""
        from earmark.model import Detector
        from earmark.survey.models import open_model

        open_model(file, Detector)
        for known in _files(self._project.models, ".earmark"):
            if filecmp.cmp(known, file, shallow=False):
                return known.stem
        name = self._project.new_name(file.stem)
        with written_whole(self._project.model_file(name)) as draft:
            shutil.copyfile(file, draft)
        return name

    def name_for_table(self, source: Path, read_as: dict[str, str | None]) -> str:
        """Return the name under which a table was brought in before and read in the same way, or else a new one."""
        if source.is_file():
            wanted = {"source_digest": file_digest(source), **read_as}
            for name in self.tables():
                record = read_record(self._project.table_file(name))
                if record and all(record.settings.get(key) == value for key, value in wanted.items()):
                    return name
        return self._project.new_name(source.stem if source.is_file() else "detections")

    def table(self) -> ShelvedTable | None:
        """Return the table in use, without waiting for it to be read."""
        file = self._project.table_file(self._project.settings.detections)
        stamp, name_time = stamp_of(file).decode(), self._project.reading["name_time"]
        version = f"{file.stem} {stamp} {name_time}"
        with self._lock:
            if not stamp:
                self._table = None
            elif self._table is None or self._table.version != version:
                reader = threading.Thread(target=lambda: _read(file, name_time, table, self._precedence), daemon=True)
                self._table = table = ShelvedTable(version, reader)
                table.reader.start()
            return self._table

    def detections_of(self, name: str) -> "Detections":
        """Return any table's detections, waiting for them to be read."""
        if name == self._project.settings.detections and (table := self.table()):
            table.reader.join()
            if table.detections is not None:
                return table.detections
        return _other_table(file := self._project.table_file(name), stamp_of(file))

    def of_class(self, label: str) -> "Detections":
        """Return one class's detections from the table in use."""
        table = self.table()
        if table is None or table.detections is None:
            raise InputError("There are no detections yet.")
        if label not in table.by_class:
            table.by_class[label] = table.detections.of_class(label)
        return table.by_class[label]


def _read(file: Path, name_time: str | None, table: ShelvedTable, precedence: Precedence) -> None:
    precedence.await_lull()
    from earmark.review import read_detections

    try:
        detections = read_detections(file, name_time=name_time)
        _ = detections.finder, detections.rows_by_class  # Here, so that no request waits for them.
        table.detections = detections
    except (EarmarkError, OSError) as error:
        table.problem = str(error)


@lru_cache(maxsize=1)
def _other_table(file: Path, stamp: bytes) -> "Detections":
    from earmark.review import read_detections

    return read_detections(file)


def _files(folder: Path, suffix: str) -> list[Path]:
    files = (file for file in folder.glob(f"*{suffix}") if not is_system_file(file))
    return sorted(files, key=lambda file: (file.stat().st_mtime, file.name))


@lru_cache(maxsize=1024)
def _manifest(file: Path, stamp: bytes) -> dict[str, Any]:
    from earmark.model.archive import unpack

    with suppress(EarmarkError, OSError):
        return unpack(file)[0]
    return {}
