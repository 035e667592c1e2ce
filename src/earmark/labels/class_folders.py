"""Clips that are labelled by the folder they lie in."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from earmark.errors import InputError
from earmark.labels.events import Event
from earmark.labels.joining import Sheet
from earmark.labels.names import WORKBOOKS
from earmark.labels.spellings import classes_of
from earmark.labels.text import NotLabelsError, read_text
from earmark.outputs import written_by
from earmark.support.console import listed
from earmark.support.names import path_parts
from earmark.support.searching import files_under

_SPLIT = re.compile(r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval(uation)?)([ _-]?(set|data))?|fold[ _-]?\d+")


class UnlabelledError(InputError):
    """A folder in which no labels were found."""


def folder_labels(data: Path, names: Iterable[str]) -> list[Sheet]:
    """Return the classes of each clip that lies in a subfolder, unless the subfolders may mean something else.

    ``frog,owl`` holds both. ``-owl`` holds no owl, and says nothing of frogs.
    """
    folders = {name: path_parts(name)[:-1] for name in names}
    # Classes begin below any folder that wraps them all.
    levels = zip(*filter(None, folders.values()), strict=False)
    depth = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    paths = {name: parts[depth:] for name, parts in folders.items() if len(parts) > depth}
    tops = sorted({parts[0] for parts in paths.values()})
    if len(tops) < 2:
        raise UnlabelledError(
            f"{data}: no labels found; add an events.tsv, a label file for each recording, a clips.csv"
            " or a subfolder for each class, or name them with --labels"
        )
    if sum(map(_is_split, tops)) >= 2:
        raise UnlabelledError(f"{data}: {listed(tops)} are parts of a data set, not classes; give one of those folders")
    inner = Counter(parts[1] for parts in {parts[:2] for parts in paths.values()} if len(parts) > 1)
    if len(shared := sorted(name for name, count in inner.items() if count > 1 and not _is_split(name))) >= 2:
        raise UnlabelledError(
            f"{data}: the classes could be {listed(tops)} or, within those, {listed(shared)}; list the clips in a"
            " clips.csv with the columns filename and label"
        )
    classes = classes_of((parts[0] for parts in paths.values()), data)
    heard = {label.lower() for labels in classes.values() for label in labels}

    def row(name: str, label: str) -> Event:
        absent = label.startswith("-") and label[1:].lower() in heard
        return Event(0.0, math.inf, label[absent:], filename=name, verdict="no" if absent else None)

    rows = {name: [row(name, label) for label in classes[parts[0]]] for name, parts in paths.items()}
    return [Sheet(name, data, own, complete=any(row.verdict is None for row in own)) for name, own in rows.items()]


def check_no_unread_labels(data: Path, names: Collection[str], *, clip_like: bool) -> None:
    """Refuse to take folders, which may be sites, for classes while a table that was not understood may hold labels.

    A table with one row for each of some `clip_like` recordings is let pass, as their credits or sources.
    """
    files = {path_parts(name)[-1].lower() for name in names}
    for name in files_under(data, WORKBOOKS | {".numbers", ".csv", ".tsv"}):
        table = data / name
        if name.endswith(".durations.tsv") or written_by(table):
            continue
        if table.suffix.lower() not in {".csv", ".tsv"}:
            cause = (
                "no labels were understood in it. If it holds them, save it as CSV with the columns filename and label"
            )
        elif (most := _most_rows(table, files)) > 1 or (most and not clip_like):
            cause = "it names recordings. If it holds the labels, name it with --labels"
        else:
            continue
        raise UnlabelledError(f"{table}: was not read, as {cause}; if the subfolders are the classes, move it away")


def _is_split(folder: str) -> bool:
    return _SPLIT.fullmatch(folder.lower()) is not None


def _most_rows(table: Path, files: set[str]) -> int:
    """Return the most rows that name any one of these files, in a table that is not a model's output."""
    rows = Counter[str]()
    with suppress(NotLabelsError):
        header, *lines = read_text(table).lower().split("\n")
        for line in lines if "confidence" not in header else ():
            rows.update(files.intersection(cell.strip() for cell in re.split(r'[\t,;|"/\\]', line)))
    return max(rows.values(), default=0)
