"""A picture of level against time."""

# mypy: disable-error-code="no-untyped-call"
from datetime import datetime
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import FigureBase
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from earmark.reports.level_layout import PALETTE, LevelLayout
from earmark.sound_levels.table import TOTAL_NAME, Row, exposure
from earmark.support.arrays import Floats
from earmark.support.clock import DAY_S

_LEAST_FOR_PERCENTILE_S = 5
_NARROWEST = 0.005


def draw_history(layout: LevelLayout, figure: FigureBase) -> None:
    """Draw a panel for each site, with a strip of its sources' shares below."""
    ratios = [3, 1] if layout.classes else [3]
    panels = figure.subplots(len(layout.sites) * len(ratios), squeeze=False, height_ratios=ratios * len(layout.sites))
    for (axes, *strips), (site, every) in zip(panels.reshape(-1, len(ratios)), layout.sites.items(), strict=True):
        intervals = [each for each in every if each[TOTAL_NAME]["start"]] or every
        totals = [each[TOTAL_NAME] for each in intervals]
        left, right = _places(totals, [axes, *strips][-1])
        shares = np.array([layout.shares({name: exposure([row]) for name, row in each.items()}) for each in intervals])
        colours = [layout.palette[each] for each in shares.argmax(axis=1)] if strips else PALETTE[:1]
        _draw_levels(axes, totals, left, right, colours)
        layout.label(axes, site)
        for strip in strips:
            for colour, share, end in zip(layout.palette, shares.T, shares.cumsum(axis=1).T, strict=True):
                heard = share > 0
                _boxes(strip, left[heard], right[heard], (end - share)[heard], end[heard], [colour])
            strip.set(xlim=axes.get_xlim(), ylim=(0, 1), ylabel="Share")
            strip.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_xticks([])
    layout.name_colours(figure)


def _draw_levels(axes: Axes, totals: list[Row], left: Floats, right: Floats, colours: list[Any]) -> None:
    mean, most, low = figures = np.array([[row[name] for row in totals] for name in ("LAeq", "LAFmax", "LAF90")], float)
    floor, top = (np.nanmin(figures) - 4, np.nanmax(figures) + 3) if np.isfinite(figures).any() else (0, 1)
    _boxes(axes, left, right, np.full(len(mean), floor), np.nan_to_num(mean, nan=floor), colours)
    keys: dict[str, Artist] = {"LAeq": Patch(color=colours[0] if len(set(colours)) == 1 else "0.6")}
    is_long = max(row["seconds"] for row in totals) >= _LEAST_FOR_PERCENTILE_S
    for name, values, colour in [("LAFmax", most, "0.5"), *[("LAF90", low, "black")] * is_long]:
        ends: Any = np.transpose([[left, right], [values, values]])
        keys[name] = axes.add_collection(LineCollection(ends, color=colour, lw=1.2, capstyle="projecting"))
        keys[name].set_rasterized(True)
    if (clipped := np.array(["clipped" in row.get("flags", "") for row in totals])).any():
        (keys["clipped"],) = axes.plot((left + right)[clipped] / 2, most[clipped], "rx")
    axes.set(xlim=(left.min(), right.max()), ylim=(floor, top))
    axes.legend(
        keys.values(), keys, loc="lower right", bbox_to_anchor=(1, 0.98), ncols=4, frameon=False, fontsize="small"
    )


def _places(totals: list[Row], axes: Axes) -> tuple[Floats, Floats]:
    """Return where each interval begins and ends, and mark the axis to suit."""
    lengths = np.array([row["seconds"] / (row.get("recorded") or 1) for row in totals])
    if totals[0]["start"]:
        left = dates.date2num([datetime.fromisoformat(row["start"]).replace(tzinfo=None) for row in totals])
        axes.xaxis.set_major_locator(locator := dates.AutoDateLocator())
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        return left, _widened(left, left + lengths / DAY_S)
    if len({row["filename"] for row in totals}) == 1:
        axes.set_xlabel("Seconds into the recording")
        left = np.array([row.get("onset") or 0 for row in totals], float)
    else:
        axes.set_xlabel("Seconds, with the recordings end to end")
        left = lengths.cumsum() - lengths
    return left, left + lengths


def _widened(left: Floats, right: Floats) -> Floats:
    """Return ends that keep an hour visible among months, as far as there is room before the next interval."""
    starts = np.append(np.unique(left), np.inf)
    wanted = left + _NARROWEST * (right.max() - left.min())
    ends: Floats = np.maximum(right, np.minimum(wanted, starts[np.searchsorted(starts, left, "right")]))
    return ends


def _boxes(axes: Axes, left: Floats, right: Floats, low: Floats, high: Floats, colours: list[Any]) -> None:
    corners = np.transpose([[left, right, right, left], [low, low, high, high]], (2, 1, 0))
    # The edge keeps a short recording visible among weeks.
    axes.add_collection(PolyCollection(list(corners), facecolors=colours, edgecolors="face", lw=0.3, rasterized=True))
