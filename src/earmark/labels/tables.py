"""Tables as spreadsheets and people save them: finding the header, and reading a column at a time."""

import csv
import math
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from earmark.errors import LabelError
from earmark.labels.columns import GROUPINGS, SPECIES, clock_fields, column_key, role_of
from earmark.labels.names import is_audio_name
from earmark.labels.spellings import check_class_count
from earmark.labels.spreadsheet import unescaped
from earmark.labels.text import TWO_READINGS, fault, quoted, to_number

MAX_COLUMNS = 1000
MAX_LINE_CHARACTERS = 100_000
DELIMITERS = "\t;,|"
TITLE_LINES = 50
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}

Row = tuple[int, list[str]]


class NoSuchColumnError(LabelError):
    """A table without the label column that the user named."""


@dataclass
class Table:
    """The rows under a header, by column. Only labels keep their outer spaces, so that merging them gets a notice."""

    path: Path
    delimiter: str
    header: list[str]
    lines: list[int]
    columns: list[Sequence[str]]
    label_column: str | None = None
    escaped: bool = True
    rows: Sequence[Sequence[str]] = ()

    def unknown_columns(self) -> Iterator[tuple[str, list[str]]]:
        """Yield the name and cells of each column that has no known role."""
        for index, name in enumerate(self.header):
            if name and role_of(name, self.label_column) is None:
                yield name, [row[index].strip() if index < len(row) else "" for row in self.rows]

    def has(self, role: str) -> bool:
        """Say whether any column has this role."""
        return bool(self._candidates(role))

    def named(self, key: str) -> Sequence[str] | None:
        """Return the column whose `column_key` is `key`."""
        return next((self.columns[i] for i, name in enumerate(self.header) if column_key(name) == key), None)

    def texts(self, role: str) -> list[str]:
        """Return a column's cells; they are empty if the table lacks it."""
        index = self._index(role)
        if index is None:
            return [""] * len(self.lines)
        cells = self.columns[index]
        clean = {cell: unescaped(cell) if self.escaped else cell for cell in dict.fromkeys(cells)}
        for cell in clean:
            if "\n" in cell:
                raise self.fault(cells.index(cell), f"{quoted(cell)} runs over two lines; is a quotation mark astray?")
        return [clean[cell] for cell in cells]

    def identifiers(self, role: str) -> list[str]:
        """Return a column of names such as folds, in which 1.0 is 1."""
        cells = self.texts(role)
        whole = {cell: re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", cell) for cell in set(cells)}
        return [whole[cell] for cell in cells]

    def numbers(self, role: str) -> list[float | None]:
        """Return a column's values in seconds or hertz, with None for an empty cell."""
        index = self._index(role)
        if index is None:
            return [None] * len(self.lines)
        cells = self.columns[index]
        values = _plain_numbers(cells)
        if values is None:
            values = [self._number(row, cell, role) for row, cell in enumerate(cells)]
        if fields := clock_fields(self.header[index]):
            self._check_clock(index, fields, values)
        if (scale := self._candidates(role)[index][1]) == 1:
            return values
        # 1:30 and 90 s state their own unit.
        scales = (1 if ":" in cell or cell.endswith("s") else scale for cell in cells)
        return [value and round(value * scale, 9) for value, scale in zip(values, scales, strict=True)]

    def check_decimal_marks(self, *roles: str) -> None:
        """Refuse a number such as 1,234 where the rest of these columns suggest that its mark groups thousands."""
        columns = [self.columns[index] for role in roles if (index := self._index(role)) is not None]
        if not any("," in "".join(column) for column in columns):
            return
        cells = [(row, cell) for column in columns for row, cell in enumerate(column) if cell]
        unsure = [(row, cell) for row, cell in cells if TWO_READINGS.fullmatch(cell)]
        sure = [cell for _, cell in cells if not TWO_READINGS.fullmatch(cell)]
        marks = {re.sub(r"[^.,]", "", cell)[-1:] for cell in sure if cell != "0"}
        if self.delimiter == ";" or marks & {".", ","}:
            marks.discard("")
        marks = marks or {unsure[0][1][-4] if unsure else ""}
        for row, cell in unsure:
            if marks != {cell[-4]}:
                raise self.fault(row, f"{cell} could be a decimal or thousands; save times without grouped digits")

    def fault(self, row: int, cause: str) -> LabelError:
        """Return the error for the row at this index."""
        return fault(self.path, self.lines[row], cause)

    def lacks(self, what: str) -> LabelError:
        """Return the error for a missing column, which lists those that are there."""
        names = ", ".join(quoted(name) for name in self.header[:20] if name)
        return fault(self.path, None, f"its columns are {names}, and none is {what}")

    def check_label_column(self) -> None:
        """Refuse a table that lacks the column which the user named."""
        if self.label_column is not None and self.named(column_key(self.label_column)) is None:
            raise NoSuchColumnError(str(self.lacks(f"the label column {quoted(self.label_column)}")))

    def _check_clock(self, index: int, fields: int, values: Sequence[float | None]) -> None:
        """Refuse what typing or a spreadsheet makes of a time, such as 1.30 or 25:30:00 under mm:ss."""
        for row, (cell, value) in enumerate(zip(self.columns[index], values, strict=True)):
            if value and cell.count(":") != fields - 1 and not (cell.isdigit() and value < 60):
                cause = f"{quoted(cell)} is not a time as {quoted(self.header[index])} states them"
                raise self.fault(row, f"{cause}; write it so, or give seconds under a plain name")

    def _number(self, row: int, cell: str, role: str) -> float | None:
        value = to_number(cell.removesuffix("%") if role == "confidence" else cell)
        # A confidence such as "sure" is no reason to refuse an event.
        if value is None and cell.lower() not in _MISSING and role not in {"confidence", "low", "high"}:
            raise self.fault(row, f"{role} {quoted(cell)} is not a number; times are seconds or h:mm:ss.s")
        return value / 100 if value and cell.endswith("%") else value

    def _candidates(self, role: str) -> dict[int, tuple[int, float]]:
        roles = (role_of(name, self.label_column) for name in self.header)
        return {index: found[1:] for index, found in enumerate(roles) if found and found[0] == role}

    def _index(self, role: str) -> int | None:
        """Choose the filled column of the best rank; two that disagree are the user's to choose between."""
        ranks = {index: rank for index, (rank, _) in self._candidates(role).items()}
        filled = {index: rank for index, rank in ranks.items() if rank < 0 or any(self.columns[index])}
        if not filled:
            return None
        first, *others = (index for index, rank in filled.items() if rank == min(filled.values()))
        if ranks[first] >= 0 and column_key(self.header[first]) in GROUPINGS:
            others += [index for index in filled if column_key(self.header[index]) in SPECIES]
        for other in others:
            if self.columns[other] != self.columns[first]:
                mend = "name one with --label-column" if role == "label" else "rename one"
                names = f"{quoted(self.header[first])} and {quoted(self.header[other])}"
                raise fault(self.path, None, f"the columns {names} could both hold the {role}; {mend}")
        return first


def _plain_numbers(cells: Sequence[str]) -> list[float | None] | None:
    """Convert the usual column quickly, or return None if a cell needs a closer look."""
    try:
        values = [float(cell) if cell else None for cell in cells]
    except ValueError:
        return None
    return values if math.isfinite(sum(filter(None, values))) and "_" not in "".join(cells) else None


def split_line(line: str, delimiter: str) -> list[str]:
    """Return the cells of one line, whose quotation marks need not pair up."""
    if delimiter == "\t":
        cells = [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in line.split("\t")]
    else:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return ["" if cell.isspace() else cell for cell in cells]


def _lines(path: Path, text: str) -> Iterator[str]:
    """Yield lines without copying the whole text, so that a file can be refused after its first few."""
    for number, line in enumerate(re.finditer(r".*\n|.+", text), 1):
        if line.end() - line.start() > MAX_LINE_CHARACTERS:
            raise fault(path, number, f"is past the limit of {MAX_LINE_CHARACTERS:,} characters in a line")
        yield line[0]


def filled_lines(path: Path, text: str) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each line that is not blank."""
    for number, line in enumerate(_lines(path, text), 1):
        if line.strip(' \n"' + DELIMITERS):
            yield number, line.removesuffix("\n")


def first_time(cells: Sequence[str]) -> int | None:
    """Return the index of the first two neighbouring cells that are times, if there are any."""
    timed = (to_number(cell) is not None for cell in cells[:8])
    return next((index for index, pair in enumerate(pairwise(timed)) if all(pair)), None)


def find_table(path: Path, text: str, label_column: str | None = None) -> Table | None:
    """Return the table under the first line that names two known columns, or None if there is no such header."""
    for number, line in islice(filled_lines(path, text), TITLE_LINES):
        splits = {delimiter: split_line(line, delimiter) for delimiter in DELIMITERS + " " if delimiter in line}
        if any(first_time(cells) is not None for mark, cells in splits.items() if mark != " "):
            return None
        for delimiter, header in splits.items():
            roles = [found[0] for name in header[:MAX_COLUMNS] if (found := role_of(name, label_column))]
            # A title such as "Start and end of each call" is no header of a table set out with spaces.
            if len(set(roles)) >= 2 and (delimiter != " " or len(roles) == len(list(filter(None, header)))):
                raven = delimiter == "\t" and "selection" in roles
                rows = _literal_rows(path, text, number) if raven else _quoted_rows(path, text, delimiter, number)
                return table_of(path, delimiter, header, rows, label_column)
    return None


def has_remark_sign(cell: str) -> bool:
    """Say whether a line's first cell begins with #, and is not what a spreadsheet shows for a value that it lost."""
    return cell.startswith("#") and not _SPREADSHEET_ERROR.fullmatch(cell)


def _is_remark(cells: Sequence[str]) -> bool:
    """Tell a remark after # from a row whose label or file name begins with it."""
    return first_time(cells) is None and not any(map(is_audio_name, cells))


def table_of(path: Path, delimiter: str, header: list[str], rows: Iterator[Row], label_column: str | None) -> Table:
    """Gather rows into columns, leaving out empty rows and repeats of the header."""
    if len(header) > MAX_COLUMNS:
        raise fault(path, None, f"is past the limit of {MAX_COLUMNS:,} columns")
    width = max(index for index, name in enumerate(header) if name) + 1
    roles = [role_of(name, label_column) for name in header]
    ranked = sorted((found[1], index) for index, found in enumerate(roles) if found and found[0] == "label")
    label_index = ranked[0][1] if ranked else sys.maxsize
    lines, kept, spellings = [], [], set()
    for line, cells in rows:
        if has_remark_sign(cells[0]) and _is_remark(cells):
            continue
        if len(cells) > width and any(cell.strip() for cell in cells[width if delimiter == "," else len(header) :]):
            raise fault(path, line, f"has more cells than the {width} columns; does a label or a time need quotes?")
        if label_index < len(cells) and (label := cells[label_index]) not in spellings:
            spellings.add(label)
            check_class_count(len(spellings) - ("" in spellings), path)
        if "".join(cells).strip() and cells != header:
            lines.append(line)
            kept.append(cells)
    columns: list[Sequence[str]] = [[""] * len(kept)] * len(header)
    for index, found in enumerate(roles):
        if found:
            column = [cells[index] if index < len(cells) else "" for cells in kept]
            is_label = found[0] == "label"
            columns[index] = (
                ["" if cell.isspace() else cell for cell in column] if is_label else [*map(str.strip, column)]
            )
    return Table(path, delimiter, header, lines, columns, label_column, rows=kept)


def _literal_rows(path: Path, text: str, after: int) -> Iterator[Row]:
    return ((number, split_line(line, "\t")) for number, line in filled_lines(path, text) if number > after)


def _quoted_rows(path: Path, text: str, delimiter: str, after: int) -> Iterator[Row]:
    lines = islice(_lines(path, text), after, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    line = after + 1
    try:
        for cells in reader:
            if cells:
                yield line, cells
            line = after + reader.line_num + 1
    except csv.Error as error:
        raise fault(path, line, f"a quotation mark is astray or a cell is too long ({error})") from error
