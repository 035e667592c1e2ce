"""A picture of each class's activity by day and hour."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from earmark.errors import InputError
from earmark.labels.frames import is_frame
from earmark.labels.spreadsheet import unescaped
from earmark.reports.figures import save_figure, shortened
from earmark.reports.sites import day_axis
from earmark.review import Summary
from earmark.support.arrays import Floats
from earmark.support.files import PathLike

MAX_PANELS = 24
_COLUMNS = 3
_DAY_LABELS = 8


class _Hour(NamedTuple):
    """A class in one hour at a site. Without a date, the `day` counts from the start of each recording."""

    panel: tuple[str, str]
    day: date | int
    hour: int
    seconds: float
    hours_recorded: float


def plot_activity(summary: PathLike | Summary, output: PathLike | None = None) -> Figure:
    """Draw the share of recorded time in which each class was heard at each site, by day and hour.

    Parameters
    ----------
    summary
        What `summary` returned, or a table or DataFrame by hour, such as the one that `detect --summary` writes.
    output
        A picture file to save it in.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each of the 24 most active pairs of a site and a class, grey where nothing was recorded.

    Raises
    ------
    InputError
        If the table is not a summary by hour, or its hours recorded are unknown.

    Examples
    --------
    >>> import earmark
    >>> _ = earmark.detect("detector.earmark", "card", "events.tsv", summary=True)
    >>> _ = plot_activity("events.summary.csv", "activity.png")
    """
    # The rows are read twice, as a season of many classes would not fit in memory.
    totals, seen = defaultdict[tuple[str, str], float](float), set()
    for row in _read(summary):
        totals[row.panel] += row.seconds
        seen.add(row.day)
    panels = sorted(totals, key=lambda panel: -totals[panel])[:MAX_PANELS]
    undated = sorted(day for day in seen if isinstance(day, int))
    days = [*day_axis(day for day in seen if isinstance(day, date)), *undated]
    heard, recorded = np.zeros((2, len(panels), len(days), 24))
    panel_of, row_of = {panel: index for index, panel in enumerate(panels)}, {day: at for at, day in enumerate(days)}
    for row in _read(summary):
        if row.panel in panel_of:
            heard[panel_of[row.panel], row_of[row.day], row.hour] += row.seconds
            recorded[panel_of[row.panel], row_of[row.day], row.hour] += 3600 * row.hours_recorded
    shares = 100 * heard / np.where(recorded > 0, recorded, np.nan)

    n_columns = max(1, min(_COLUMNS, len(panels)))
    n_rows = max(1, math.ceil(len(panels) / n_columns))
    size = max(7.0, 4.8 * n_columns), 0.6 + n_rows * min(3.6, 1.3 + 0.15 * len(days))
    figure = Figure(size, layout="constrained")
    shown = f", for the {len(panels)} most active pairs of a class and a site" if len(totals) > len(panels) else ""
    figure.suptitle(f"Per cent of recorded time with the sound{shown}; grey was not recorded")
    figure.supxlabel("Hour of the day" + " (with no date: since the recording began)" * bool(undated), size="medium")
    names = ["…" if day is None else f"no date, day {day + 1}" if isinstance(day, int) else str(day) for day in days]
    has_sites = len({site for site, _ in totals}) > 1
    for position, (site, label) in enumerate(panels):
        title = f"{shortened(label, 24)} at {shortened(site, 16)}" if has_sites and site else shortened(label, 40)
        _draw(figure, figure.add_subplot(n_rows, n_columns, position + 1), title, shares[position], names)
    if output is not None:
        save_figure(figure, output)
    return figure


def _read(summary: PathLike | Summary) -> Iterator[_Hour]:
    if isinstance(summary, Summary):
        hourly = summary.by("hour")
        if np.isnan(hourly.hours_recorded).any():
            raise InputError("the hours recorded are unknown; give summary the recordings' folder as audio")
        yield from _hours(dict(zip(hourly.header, row, strict=True)) for row in hourly.rows())
        return
    frame: Any = summary if is_frame(summary) else None
    path = Path(summary if frame is None else "DataFrame")
    with path.open(encoding="utf-8-sig", newline="") if frame is None else StringIO(frame.to_csv(sep="\t")) as file:
        try:
            table = csv.DictReader(file, delimiter="," if path.suffix.lower() == ".csv" else "\t")
            if lacking := {"date", "hour", "event_label", "seconds", "hours_recorded"} - {*(table.fieldnames or ())}:
                raise ValueError(f"it has no column {min(lacking)}")
            yield from _hours({name: unescaped(cell or "") for name, cell in row.items()} for row in table)
        except (ValueError, TypeError, csv.Error) as error:
            raise InputError(f"{path}: is not a summary by hour with its hours recorded ({error})") from None


def _hours(rows: Iterable[Mapping[str, Any]]) -> Iterator[_Hour]:
    for row in rows:
        n_days, hour = divmod(int(row["hour"]), 24)
        day = date.fromisoformat(str(row["date"])) if row["date"] else n_days
        panel = row.get("site", ""), row["event_label"]
        yield _Hour(panel, day, hour, float(row["seconds"]), float(row["hours_recorded"]))


def _draw(figure: Figure, axes: Axes, title: str, shares: Floats, days: list[str]) -> None:
    colours = colormaps["viridis"].with_extremes(bad="0.88")
    extent, top = (0, 24, len(days) - 0.5, -0.5), float(np.nanmax(shares, initial=0)) or 1
    image = axes.imshow(shares, colours, aspect="auto", interpolation="nearest", extent=extent, vmin=0, vmax=top)
    axes.set_title(title, parse_math=False)
    axes.set_xticks(range(0, 25, 3))
    step = math.ceil(len(days) / _DAY_LABELS)
    axes.set_yticks(range(0, len(days), step), days[::step], fontsize="small")
    figure.colorbar(image, ticks=MaxNLocator(4), aspect=12)
