"""Knowing a table of detections that nobody has edited, by a digest that is hidden beside it."""

import hashlib
from pathlib import Path

from earmark.support.files import written_whole


def seal(table: Path) -> None:
    """Record that a detector wrote this table, and its durations, as it now stands."""
    with written_whole(_seal_of(table)) as draft:
        draft.write_bytes(_digest(table))


def unseal(table: Path) -> None:
    """Forget that a detector wrote the durations that this table shares."""
    for each in (table, *twins_of(table)):
        _seal_of(each).unlink(missing_ok=True)


def is_unedited(table: Path) -> bool:
    """Say whether a file is just as a detector wrote it. File times cannot tell: copying changes them."""
    return _seal_of(table).is_file() and _seal_of(table).read_bytes() == _digest(table)


def has_detectors_durations(table: Path) -> bool:
    """Say whether the durations beside a table list what a detector analysed, not what someone labelled."""
    return any(_seal_of(each).is_file() for each in (table, *twins_of(table)))


def twins_of(table: Path) -> list[Path]:
    """Return the other tables that would share this one's durations."""
    return [twin for twin in map(table.with_suffix, [".tsv", ".csv"]) if twin != table]


def _seal_of(table: Path) -> Path:
    return table.with_name(f".{table.name}.detected")


def _digest(table: Path) -> bytes:
    with table.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
