"""A table of levels, in memory and as a file."""

import csv
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from earmark.errors import InputError
from earmark.labels.columns import column_key
from earmark.labels.lines import DELIMITERS, TITLE_LINES
from earmark.labels.spreadsheet import unescaped, write_table
from earmark.labels.text import quoted, read_text, to_number
from earmark.sound_levels.schedule import PENALTIES_DB
from earmark.sound_levels.third_octaves import NOMINAL_HZ
from earmark.support.extras import needs_extra
from earmark.support.files import PathLike

if TYPE_CHECKING:
    import pandas

COLUMNS = (
    *("site", "filename", "start", "seconds", "source", "share"),
    *("LAeq", "LAE", "LAFmax", "LAF10", "LAF90", "LCeq", "LCpeak", "LZeq"),
)
TOTAL_NAME, RESIDUAL_NAME = "total", "residual"
CALIBRATED, UNCALIBRATED = "dB SPL", "dBFS (uncalibrated)"
FLAGS = {
    "clipped": "samples reached full scale, so the true levels are higher",
    "low rate": "the audio ends below 16 kHz, so the weightings lack their top",
    "triggered": "the recorder kept only the loud moments, so the levels are not those of the whole time",
    "overlap": "recordings at one site cover the same time, which is counted twice; give each recorder a folder",
    "not in events": "the table of events does not name a recording, so all its sound is residual",
    "residual unknown": "events left no pause for minutes, so the sources' levels include the residual",
    "silent": "the audio is digital silence, which has no level",
}

_TEXT = ("site", "filename", "start", "source", "period", "unit", "flags")
_FIGURES = re.compile(r"L([ACZ]\S+|day|evening|night|den)|(active_)?seconds|share|onset|events\S*|(\w+_)?recorded")
_DRAWN = (
    "flags",
    "onset",
    "period",
    "recorded",
    *(form.format(name) for name in PENALTIES_DB for form in ("L{}", "{}_recorded")),
)

Row = dict[str, Any]


class Levels(Sequence[Row]):
    """A table of sound levels. Each row is a dict, with None for a figure that does not exist.

    Attributes
    ----------
    columns : tuple of str
        Those of levels.csv.
    events : Levels or None
        Each event's own levels, if events were given.

    Examples
    --------
    >>> table = Levels(["source", "LAeq", "unit"], [("total", 61.5, "dB SPL")])
    >>> table[0]["LAeq"], table.calibrated
    (61.5, True)
    """

    def __init__(self, columns: Iterable[str], rows: Iterable[Sequence[Any]], events: "Levels | None" = None) -> None:
        self.columns, self._rows, self.events = tuple(columns), list(rows), events

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> "Levels": ...
    def __getitem__(self, index: int | slice) -> "Row | Levels":
        if isinstance(index, slice):
            return Levels(self.columns, self._rows[index])
        return dict(zip(self.columns, self._rows[index], strict=True))

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<Levels: {len(self):,} rows in {self.unit}>"

    @property
    def calibrated(self) -> bool:
        """Whether the figures are sound pressure levels, and not relative to full scale."""
        return len(self) > 0 and self[0].get("unit") == CALIBRATED

    @property
    def unit(self) -> str:
        """What to print beside a figure."""
        return "dB re 20 µPa" if self.calibrated else "dB re full scale, uncalibrated"

    def overall(self) -> "Levels":
        """Return a row for each site and source over all the time that was measured, the largest share first."""
        groups: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in self:
            groups[row["site"]][row["source"]].append(row)
        rows = []
        for site, sources in groups.items():
            seconds, whole = sum(row["seconds"] for row in sources[TOTAL_NAME]), exposure(sources[TOTAL_NAME])
            for source in sorted(sources, key=lambda name: (name != TOTAL_NAME, -exposure(sources[name]))):
                own, energy = sources[source], exposure(sources[source])
                loudest = max((row["LAFmax"] for row in own if row["LAFmax"] is not None), default=None)
                share = round(energy / whole, 4) if whole else None
                figures = round(seconds, 6), share, level(energy / seconds), level(energy), loudest
                rows.append((site, source, *figures, own[0]["unit"], ", ".join(flags_in(own))))
        return Levels(["site", "source", "seconds", "share", "LAeq", "LAE", "LAFmax", "unit", "flags"], rows)

    def to_pandas(self) -> "pandas.DataFrame":
        """Return the rows as a DataFrame, with NaN for a figure that does not exist."""
        with needs_extra("pandas", "to_pandas"):
            import pandas

        frame = pandas.DataFrame(self._rows, columns=self.columns)
        return frame.astype({name: float for name in self.columns if frame[name].isna().all() and name not in _TEXT})

    @classmethod
    def from_pandas(cls, frame: "pandas.DataFrame") -> "Levels":
        """Return the levels in a DataFrame, such as some of the rows that `to_pandas` gave.

        Parameters
        ----------
        frame
            With the columns of levels.csv.

        Returns
        -------
        Levels

        Raises
        ------
        InputError
            If it lacks a column, or a cell does not hold what its column should.

        Examples
        --------
        >>> import earmark
        >>> frame = earmark.levels("card", full_scale=120, by="1s").results.to_pandas()
        >>> Levels.from_pandas(frame[:2])
        <Levels: 2 rows in dB re 20 µPa>
        """
        text = frame.to_csv(index=any(frame.index.names), lineterminator="\n")
        return _checked("DataFrame", _rows_in("DataFrame", text, _NEEDED, _OPTIONAL))

    def write(self, path: PathLike | None) -> None:
        """Write the rows to a .csv or .tsv file, or for None to standard output."""
        write_table(path, self.columns, self._rows)


def level(power: float, full_scale: float = 0.0) -> float | None:
    """Return a power or an exposure in decibels as a table gives them, or None for no sound at all."""
    return round(10 * math.log10(power) + full_scale, 2) if power > 0 else None


def exposure(rows: Iterable[Row]) -> float:
    """Return the A-weighted energy of some rows together."""
    return float(sum(10 ** (row["LAE"] / 10) for row in rows if row["LAE"] is not None))


def flags_in(rows: Iterable[Row]) -> list[str]:
    """Return each of the `FLAGS` that some row has."""
    return sorted(FLAGS.keys() & {flag for row in rows for flag in row.get("flags", "").split(", ")})


def band_column(hertz: float) -> str:
    """Return the name of a third-octave band's column."""
    return f"LZeq_{hertz:g}Hz"


_NEEDED, _OPTIONAL = (*COLUMNS, "unit"), (*_DRAWN, *map(band_column, NOMINAL_HZ))


def read_levels(path: PathLike) -> Levels:
    """Read a table that `levels` wrote, even if a spreadsheet has saved it since.

    Parameters
    ----------
    path
        The .csv or .tsv file.

    Returns
    -------
    Levels

    Raises
    ------
    InputError
        If it lacks a column, or a cell does not hold what its column should.

    Examples
    --------
    >>> import earmark
    >>> _ = earmark.levels("card", "levels.csv", full_scale=120)
    >>> read_levels("levels.csv")
    <Levels: 1 rows in dB re 20 µPa>
    """
    return _checked(path, read_rows(Path(path), _NEEDED, _OPTIONAL))


def as_levels(levels: Levels | PathLike) -> Levels:
    """Return levels that were given as they are, as a file or as a DataFrame."""
    if isinstance(levels, str | os.PathLike):
        return read_levels(levels)
    return levels if isinstance(levels, Levels) else Levels.from_pandas(levels)


def _checked(path: object, table: Iterable[tuple[str, dict[str, str]]]) -> Levels:
    rows: list[Row] = []
    for place, cells in table:
        row: Row = {
            name: number(cell, name, place) if _FIGURES.fullmatch(name) else cell for name, cell in cells.items()
        }
        if not row["source"] or not (row["seconds"] or 0) > 0 or row["unit"] not in (CALIBRATED, UNCALIBRATED):
            raise InputError(f"{place}: lacks the source, seconds or unit that `earmark levels` gives every row")
        if rows and row["unit"] != rows[0]["unit"]:
            raise InputError(f"{place}: calibrated and uncalibrated levels cannot share a table")
        try:
            row["start"] = row["start"] and datetime.fromisoformat(row["start"]).isoformat()
        except ValueError:
            raise InputError(f"{place}: start {quoted(row['start'])} is not like 2024-06-01T07:00:00") from None
        rows.append(row)
    if bare := {row["site"] for row in rows} - {row["site"] for row in rows if row["source"] == TOTAL_NAME}:
        raise InputError(f"{path}: has no row whose source is {TOTAL_NAME} for the site {quoted(min(bare))}")
    return Levels(rows[0] if rows else COLUMNS, [tuple(row.values()) for row in rows])


def read_rows(
    path: Path, needed: Sequence[str], optional: Sequence[str], encoding: str | None = None
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's place for messages and its cells by column, under the first line with the `needed` columns."""
    return _rows_in(path, read_text(path, encoding), needed, optional)


def _rows_in(
    path: object, text: str, needed: Sequence[str], optional: Sequence[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    lines = text.replace("\N{NO-BREAK SPACE}", " ").splitlines(keepends=True)
    spelt = {_key(name): name for name in (*needed, *optional)}
    for start, delimiter in ((start, mark) for start in range(min(len(lines), TITLE_LINES)) for mark in DELIMITERS):
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=delimiter != "\t")
        try:
            titles = [name.strip() for name in next(reader)]
            header = [spelt.get(_key(name), name) for name in titles]
            if not set(needed) <= set(header):
                continue
            for cells in reader:
                place, cells = f"{path}, line {start + reader.line_num}", [unescaped(cell.strip()) for cell in cells]
                if any(cells[len(header) :]):
                    raise InputError(f"{place}: has more cells than the {len(header)} columns")
                if any(cells) and cells != titles:
                    yield (
                        place,
                        {name: cell for name, cell in zip(header, cells + [""] * len(header), strict=False) if name},
                    )
        except csv.Error as error:
            raise InputError(f"{path}, line {start + reader.line_num}: is not a table ({error})") from None
        return
    raise InputError(f"{path}: has no header with the columns {', '.join(needed)}")


def _key(column: str) -> str:
    """Return a column's name without case or punctuation, but for the point that tells 12.5 Hz from 125."""
    return ".".join(map(column_key, re.split(r"(?<=\d)[.,](?=\d)", column)))


def number(cell: str, name: str, place: str) -> float | None:
    """Return a cell's figure, which may have its unit, or None if it is blank."""
    value = to_number(re.sub(r"(?i)\s*dB$", "", cell).replace("\N{MINUS SIGN}", "-"))
    if value is None and cell.lower() not in {"", "na", "nan"}:
        raise InputError(f"{place}: {name} {quoted(cell)} is not a number")
    return value
