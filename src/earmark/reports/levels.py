"""Pictures of a table of levels: against time, each source's share by period, and spectra."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import PercentFormatter

from earmark.reports.figures import picture_output, shortened
from earmark.reports.level_history import draw_history
from earmark.reports.level_layout import Interval, LevelLayout
from earmark.sound_levels.schedule import PENALTIES_DB
from earmark.sound_levels.table import TOTAL_NAME, Levels, as_levels, band_column, exposure
from earmark.sound_levels.third_octaves import NOMINAL_HZ
from earmark.support.files import PathLike

_WIDTH = 10.0
_SPECTRUM_RANGE_DB = (20, 70)


def plot_levels(levels: Levels | PathLike, output: PathLike | None = None, *, overwrite: bool = False) -> Figure:
    """Draw level against time, and where the table has them, its sources' shares by period and their spectra.

    Parameters
    ----------
    levels
        What `earmark.levels` found, the table that it wrote, or a DataFrame. The first eight sites are drawn.
    output
        A .png, .svg, .pdf or .jpg file to save the picture to.
    overwrite
        Replace a file that earmark did not write.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        For a file that is no table of levels, or a bad output.

    Examples
    --------
    >>> import earmark
    >>> figure = plot_levels(earmark.levels("card", by="1s").results, "levels.png")
    """
    with picture_output(output, "levels", overwrite=overwrite) as save:
        parts = list(_parts(as_levels(levels)))
        heights = [height for _, height, _ in parts] or [1]
        figure = Figure((_WIDTH, sum(heights)), layout="constrained")
        areas = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
        for area, (caption, _, draw) in zip(areas, parts, strict=False):
            area.suptitle(caption, x=0.01, ha="left")
            draw(area)
        save(figure)
    return figure


def level_figures(levels: Levels) -> dict[str, Figure]:
    """Return the parts of `plot_levels` as figures of their own, by caption."""
    figures = {}
    for caption, height, draw in _parts(levels):
        figures[caption] = Figure((_WIDTH, height), layout="constrained")
        draw(figures[caption])
    return figures


def _parts(levels: Levels) -> Iterator[tuple[str, float, Callable[[FigureBase], None]]]:
    """Yield the caption, the height in inches and the drawing function of each picture that the table allows."""
    layout = LevelLayout(levels)
    count, sourced = len(layout.sites), bool(layout.classes)
    some = f" (the first {count} of {layout.n_sites} sites)" if count < layout.n_sites else ""
    if count:
        caption = "Level against time" + ", coloured by the source with the most energy" * sourced + some
        yield caption, 0.9 + count * (2.5 + 0.8 * sourced), partial(draw_history, layout)
    if sourced:
        bars = [(site, *each) for site, intervals in layout.sites.items() for each in _by_period(intervals).items()]
        height = max(1.0 + 0.3 * len(bars), 0.6 + 0.22 * len(layout.palette))
        yield "Share of the A-weighted energy" + some, height, partial(_draw_shares, layout, bars)
    if count and band_column(1000) in levels.columns:
        caption = "LZeq in third-octave bands, over all the time measured" + some
        yield caption, 0.9 + 2.7 * count, partial(_draw_spectra, layout)


def _by_period(intervals: list[Interval]) -> dict[str, dict[str, float]]:
    """Return each source's energy in all, and in each period that was recorded, on a scale that is the period's own."""
    energies: dict[str, dict[str, float]] = {name: defaultdict(float) for name in ("all", *PENALTIES_DB)}
    for source, row in (item for interval in intervals for item in interval.items()):
        energies["all"][source] += exposure([row])
        for name in PENALTIES_DB:
            if row.get("period") == name:
                energies[name][source] += exposure([row])
            elif row.get(f"L{name}") is not None:
                energies[name][source] += 10 ** (row[f"L{name}"] / 10) * (row.get(f"{name}_recorded") or 1e-4)
    return {name: each for name, each in energies.items() if each}


def _draw_shares(layout: LevelLayout, bars: list[tuple[str, str, dict[str, float]]], figure: FigureBase) -> None:
    axes, shares = figure.subplots(), np.array([layout.shares(each) for _, _, each in bars])
    for colour, share, end in zip(layout.palette, shares.T, shares.cumsum(axis=1).T, strict=True):
        drawn = axes.barh(range(len(bars)), share, left=end - share, color=colour)
        backing = {"facecolor": "white", "alpha": 0.75, "edgecolor": "none", "pad": 1}
        texts = [f"{each:.0%}" * int(each >= 0.05) for each in share]
        axes.bar_label(drawn, texts, label_type="center", fontsize="small", bbox=backing)
    names = [f"{shortened(site, 24)}: {period}".removeprefix(": ") for site, period, _ in bars]
    axes.set_yticks(range(len(bars)), names, parse_math=False)
    axes.set(xlim=(0, 1), ylim=(len(bars) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    layout.name_colours(figure)


def _draw_spectra(layout: LevelLayout, figure: FigureBase) -> None:
    panels, columns = figure.subplots(len(layout.sites), squeeze=False)[:, 0], [*map(band_column, NOMINAL_HZ)]
    for axes, (site, intervals) in zip(panels, layout.sites.items(), strict=True):
        energies = defaultdict[str, Any](float)
        for source, row in (item for interval in intervals for item in interval.items()):
            energies[source] += row["seconds"] * np.nan_to_num(10 ** (np.array([*map(row.get, columns)], float) / 10))
        seconds = sum(each[TOTAL_NAME]["seconds"] for each in intervals)
        for name, colour in (layout.colours | {TOTAL_NAME: "black"}).items():
            if name in energies:
                spectrum = 10 * np.log10(np.where(energies[name] > 0, energies[name] / seconds, np.nan))
                axes.plot(spectrum, ".-", color=colour)
        low, high = axes.get_ylim()[0], axes.get_ylim()[1] + 2
        axes.set(ylim=(high - np.clip(high - low, *_SPECTRUM_RANGE_DB), high), xlim=(-0.5, len(columns) - 0.5))
        ticks = range(2, len(columns), 3)
        axes.set_xticks(ticks, [f"{NOMINAL_HZ[each]:,g}" for each in ticks])
        layout.label(axes, site)
    panels[-1].set_xlabel("Band (Hz)")
    layout.name_colours(figure, total=True)
