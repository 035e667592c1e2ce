"""`earmark features`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from earmark.cli.options import AudioPaths, Channel, Jobs, Rate, Scheduler
from earmark.cli.surveys import finish


def command(
    audio: AudioPaths,
    features: Annotated[str, Option("--features", metavar="SPEC", help="Such as logmel+apgd(order=20).")] = "logmel",
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .npz or .csv file, or a folder for many. Default: print CSV.")
    ] = None,
    to: Annotated[
        str | None, Option("--to", "--format", metavar="FORMAT", help="npz or csv, within a folder. Default: npz.")
    ] = None,
    rate: Rate = None,
    channel: Channel = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that do not hold features.")] = False,
) -> None:
    """Write the features of files or folders."""
    from earmark.survey import write_features

    outcome = write_features(
        audio,
        output or "-",
        features,
        to=to,
        rate=rate,
        channel=channel,
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    finish(outcome, output)
