"""Tables that give each clip one label."""

import re
from dataclasses import dataclass
from pathlib import Path

from earmark.labels.names import is_audio_name
from earmark.labels.spellings import merge_spellings
from earmark.labels.tables import DELIMITERS, Table, filled_lines, find_table, split_line, table_of
from earmark.labels.text import fault, quoted, read_text, to_number
from earmark.support.files import PathLike

_TIME_WORDS = r"start|begin|onset", r"end|stop|offset|finish"


@dataclass(frozen=True, slots=True)
class Clip:
    """A row of a clip table. `foreground` is UrbanSound8K's salience."""

    filename: str
    label: str
    fold: str | None
    group: str | None
    line: int
    foreground: bool = True


def clip_table(path: Path, label_column: str | None = None) -> Table | None:
    """Return the table in a file if it labels whole clips, and None if it holds anything else."""
    if path.suffix.lower() == ".jams":
        return None
    text = read_text(path)
    table = find_table(path, text, label_column)
    if table is None:
        return _without_header(path, text)
    # UrbanSound8K's start and end say where each clip was cut from a longer recording.
    timed = any(map(table.has, ["onset", "offset"])) and table.named("slicefilename") is None
    return table if table.has("filename") and table.has("label") and not timed else None


def _without_header(path: Path, text: str) -> Table | None:
    _, first = next(filled_lines(path, text), (0, ""))
    for delimiter in DELIMITERS:
        cells = split_line(first, delimiter)
        if len(cells) == 2 and is_audio_name(cells[0]) and cells[1]:
            rows = [(number, split_line(line, delimiter)) for number, line in filled_lines(path, text)]
            if all(len(cells) <= 2 for _, cells in rows):
                return table_of(path, delimiter, ["filename", "label"], iter(rows), None)
    return None


def read_clips(path: PathLike, *, label_column: str | None = None) -> list[Clip]:
    """Return the labelled rows of a table with the columns `filename` and `label`, and perhaps `fold` and `group`."""
    table = clip_table(Path(path), label_column)
    if table is None:
        raise fault(Path(path), None, "is not a table of clips, which has the columns filename and label and no times")
    table.check_label_column()
    names, labels = table.texts("filename"), table.texts("label")
    if "" in names:
        raise table.fault(names.index(""), "has no file name")
    if table.named("eventlabels") is not None or table.named("labels") is not None:
        for row in (row for row, label in enumerate(labels) if "," in label):
            raise table.fault(row, f"{names[row]} has several labels and no times, but a clip takes one label")
    _check_untimed(table, names)
    classes = merge_spellings(labels, source=path)
    rows = zip(names, labels, *map(table.identifiers, ["fold", "group", "salience"]), table.lines, strict=True)
    return [
        Clip(name, classes[label], fold or None, group or None, line, salience != "2")
        for name, label, fold, group, salience, line in rows
        if label
    ]


def _check_untimed(table: Table, names: list[str]) -> None:
    """Refuse timed events under unfamiliar column names, which would pass for labels of whole recordings."""
    numeric = {
        name: cells
        for name, cells in table.unknown_columns()
        if any(cells) and all(to_number(cell) is not None for cell in cells if cell)
    }
    suspects = [name for name, cells in numeric.items() if len({*zip(names, cells, strict=True)}) > len({*names})]
    starts, ends = ([name for name in numeric if re.search(words, name, re.IGNORECASE)] for words in _TIME_WORDS)
    if suspects := suspects or (starts if ends else []):
        raise fault(
            table.path,
            None,
            f"the column {quoted(suspects[0])} may hold times: call the times of events onset and offset, or remove it"
            " if each label is for a whole clip",
        )
