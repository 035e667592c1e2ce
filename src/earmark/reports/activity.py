"""A picture of each class's activity by day and hour."""

import csv
import math
from collections import defaultdict
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from earmark.errors import InputError
from earmark.labels.spreadsheet import unescaped
from earmark.reports.figures import save_figure, shortened
from earmark.support.arrays import Floats
from earmark.support.files import PathLike
from earmark.survey.summary import HEADER

MAX_PANELS = 24
_COLUMNS = 3
_LONGEST_GAP_DAYS = 14
_DAY_LABELS = 8
_NO_DATE = "no date"

Row = tuple[str, int, str, float, float]
"""A day, an hour, a class, its seconds of activity and the hours recorded."""


def plot_activity(summary: PathLike, output: PathLike | None = None) -> Figure:
    """Draw the share of recorded time in which each class was heard, from the table that `detect --summary` writes.

    Each class has a panel of days by hours, grey where nothing was recorded. The 24 most active classes are shown.
    """
    rows = _read(Path(summary))
    totals: dict[str, float] = defaultdict(float)
    for _, _, label, seconds, _ in rows:
        totals[label] += seconds
    labels = sorted(totals, key=lambda label: -totals[label])[:MAX_PANELS]
    days = _days(rows)
    heard, recorded = np.zeros((2, len(labels), len(days), 24))
    panel_of, row_of = ({name: index for index, name in enumerate(names)} for names in (labels, days))
    for day, hour, label, seconds, hours in rows:
        if label in panel_of:
            heard[panel_of[label], row_of[day], hour] += seconds
            recorded[panel_of[label], row_of[day], hour] += 3600 * hours
    shares = 100 * heard / np.where(recorded > 0, recorded, np.nan)

    n_columns = max(1, min(_COLUMNS, len(labels)))
    n_rows = max(1, math.ceil(len(labels) / n_columns))
    size = max(7.0, 4.8 * n_columns), 0.6 + n_rows * min(3.6, 1.3 + 0.15 * len(days))
    figure = Figure(size, layout="constrained")
    shown = f", for the {len(labels)} most active of {len(totals)} classes" if len(totals) > len(labels) else ""
    figure.suptitle(f"Per cent of recorded time with the sound{shown}; grey was not recorded")
    undated = any(day.startswith(_NO_DATE) for day in days)
    figure.supxlabel("Hour of the day" + " (with no date: since the recording began)" * undated, fontsize="medium")
    for position, label in enumerate(labels):
        _draw(figure, figure.add_subplot(n_rows, n_columns, position + 1), label, shares[position], days)
    if output is not None:
        save_figure(figure, output)
    return figure


def _read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        table = csv.reader(file)
        try:
            if next(table, None) != HEADER:
                raise ValueError(f"its header is not {','.join(HEADER)}")
            return [
                (
                    str(date.fromisoformat(day)) if day else f"{_NO_DATE}, day {int(hour) // 24 + 1}",
                    int(hour) % 24,
                    unescaped(label),
                    float(seconds),
                    float(hours),
                )
                for day, hour, _, label, _, seconds, hours in table
            ]
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}: is not a summary from detect --summary ({error})") from None


def _days(rows: list[Row]) -> list[str]:
    """Return the days in order, with those that were missed. A long gap, as after a clock's reset, is one blank row."""
    names = dict.fromkeys(day for day, *_ in rows)
    dates = sorted(date.fromisoformat(name) for name in names if not name.startswith(_NO_DATE))
    days = [str(first) for first in dates[:1]]
    for earlier, later in pairwise(dates):
        missed = range(1, (later - earlier).days)
        days += ["…"] if len(missed) > _LONGEST_GAP_DAYS else [str(earlier + timedelta(step)) for step in missed]
        days.append(str(later))
    return days + [name for name in names if name.startswith(_NO_DATE)]


def _draw(figure: Figure, axes: Axes, label: str, shares: Floats, days: list[str]) -> None:
    colours = colormaps["viridis"].with_extremes(bad="0.88")
    extent, top = (0, 24, len(days) - 0.5, -0.5), float(np.nanmax(shares, initial=0)) or 1
    image = axes.imshow(shares, colours, aspect="auto", interpolation="nearest", extent=extent, vmin=0, vmax=top)
    axes.set_title(shortened(label, 40), parse_math=False)
    axes.set_xticks(range(0, 25, 3))
    step = math.ceil(len(days) / _DAY_LABELS)
    axes.set_yticks(range(0, len(days), step), days[::step], fontsize="small")
    figure.colorbar(image, ticks=MaxNLocator(4), aspect=12)
