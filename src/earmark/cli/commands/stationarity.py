"""`earmark stationarity`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from earmark.cli.options import AudioFile, Channel, Duration, Jobs, Json, Seed, Start
from earmark.cli.printing import print_json


def command(
    audio: AudioFile,
    scales: Annotated[
        str | None,
        Option(metavar="LIST", help="Fractions of the signal's length, as in 0.01,0.1. Default: nine, 0.003 to 0.4."),
    ] = None,
    surrogates: Annotated[int, Option(metavar="N", help="Stationary copies to compare the signal with.")] = 50,
    seed: Seed = 0,
    start: Start = 0.0,
    duration: Duration = None,
    channel: Channel = None,
    jobs: Jobs = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the spectrogram and INS: .png, .svg, .pdf or .jpg.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Test whether a recording is stationary, scale by scale.

    A scale is non-stationary when its index of non-stationarity (INS) is above the threshold, which steady noise
    exceeds one time in twenty. More than 60 s is tested in equal windows of up to 60 s.
    """
    from earmark.features.ins import SCALES, stationarity_file
    from earmark.reports.stationarity import plot_stationarity, print_stationarity, stationarity_report

    if plot is not None:
        from earmark.reports.figures import check_picture

        check_picture(plot, [audio])
    chosen = SCALES if scales is None else scales.replace(",", " ").split()
    windows = stationarity_file(
        audio, chosen, surrogates, seed, start=start, duration=duration, channel=channel, jobs=jobs
    )
    if as_json:
        print_json(stationarity_report(windows))
    else:
        print_stationarity(windows)
    if plot is not None:
        plot_stationarity(audio, windows, plot, channel=channel)
