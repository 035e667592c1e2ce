"""The stationarity test as a table, as JSON and as a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from earmark.audio import Source
from earmark.features.ins import StationarityWindow
from earmark.reports.terminal import print_table
from earmark.support.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_TICKS = 12
_SCALE_LABEL = "Scale (window / signal length)"


def stationarity_report(windows: Sequence[StationarityWindow]) -> dict[str, Any]:
    """Return what `earmark stationarity --json` prints."""
    fields = ("start_s", "end_s", "scales", "ins", "threshold", "theta", "stationary")
    return {"windows": [{name: np.asarray(getattr(window, name)).tolist() for name in fields} for window in windows]}


def print_stationarity(windows: Sequence[StationarityWindow]) -> None:
    """Print a table for each window."""
    for window in windows:
        scales = [f"{scale:g}" for scale in window.scales]
        lengths_ms = [f"{length:.1f}" for length in 1000 * window.scales * (window.end_s - window.start_s)]
        print_table(
            ["Scale", "Length (ms)", "INS", "Threshold", "Verdict"],
            zip(scales, lengths_ms, window.ins, window.threshold, window.verdicts, strict=True),
            title=f"From {window.start_s:.3f} to {window.end_s:.3f} s",
        )


def plot_stationarity(
    audio: PathLike,
    windows: Sequence[StationarityWindow],
    output: PathLike | None = None,
    *,
    channel: int | None = None,
) -> "Figure":
    """Draw a recording's spectrogram with what `stationarity_file` returned for it, and write it to `output`.

    One window is drawn as INS and its threshold against scale; several as a map of their ratio over time.
    """
    from matplotlib.figure import Figure

    from earmark.reports.figures import check_picture, save_figure
    from earmark.reports.spectrogram import Excerpt, draw_spectrogram, time_axis

    if output is not None:
        check_picture(output, [audio])
    start_s, end_s = windows[0].start_s, windows[-1].end_s
    figure = Figure(figsize=(12, 4.5 if len(windows) == 1 else 7), dpi=150, layout="constrained")
    if len(windows) == 1:
        picture, result = figure.subplots(1, 2, width_ratios=[3, 2])
        _draw_curves(result, windows[0])
    else:
        picture, result = figure.subplots(2, 1)
        _draw_map(result, windows)
        time_axis(result, start_s, end_s)
    image = draw_spectrogram(picture, Excerpt(Source(audio, channel=channel), start_s, end_s - start_s))
    figure.colorbar(image, label="dB full scale", pad=0.01)
    picture.set_title(Path(audio).name, parse_math=False, loc="left")
    if output is not None:
        save_figure(figure, output)
    return figure


def _draw_curves(axes: "Axes", window: StationarityWindow) -> None:
    from matplotlib.ticker import LogLocator

    order = np.argsort(window.scales)
    axes.loglog(window.scales[order], window.ins[order], "o-", color="#0072B2", label="INS")
    axes.loglog(
        window.scales[order], window.threshold[order], "--", marker="_", color="#D55E00", label="Threshold (95%)"
    )
    axes.set(xlabel=_SCALE_LABEL, ylabel="Index of non-stationarity")
    axes.set_title(f"Non-stationary at {np.sum(~window.stationary)} of {len(order)} scales", loc="left")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_minor_formatter("")
    axes.set_ylim(min(0.5, window.ins.min() / 1.2), max(2, 1.2 * window.ins.max(), 1.2 * window.threshold.max()))
    axes.grid(color="0.9")
    axes.legend(frameon=False)


def _draw_map(axes: "Axes", windows: Sequence[StationarityWindow]) -> None:
    from matplotlib.colors import LogNorm

    order = np.argsort(windows[0].scales)
    ratios = np.array([(window.ins / window.threshold)[order] for window in windows])
    edges_s = [windows[0].start_s, *(window.end_s for window in windows)]
    axes.set_facecolor("0.85")
    mesh = axes.pcolormesh(
        edges_s,
        np.arange(len(order) + 1) - 0.5,
        np.ma.masked_array(ratios, ratios <= 1).T,
        norm=LogNorm(1, max(10, ratios.max())),
    )
    axes.figure.colorbar(mesh, label="INS / threshold (grey: stationary)", format="{x:g}", pad=0.01)
    rows = range(0, len(order), -(-len(order) // _MAX_TICKS))
    axes.set_yticks(rows, [f"{windows[0].scales[order[row]]:g}" for row in rows])
    axes.set_ylabel(_SCALE_LABEL)
