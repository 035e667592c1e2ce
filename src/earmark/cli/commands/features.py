"""`earmark features`."""

from pathlib import Path
from typing import Annotated

from earmark.cli.options import (
    AudioPaths,
    Channel,
    Jobs,
    Overwrite,
    Rate,
    Scheduler,
    features_option,
    format_option,
    output_option,
)
from earmark.cli.printing import finish


def command(
    audio: AudioPaths,
    features: Annotated[str, features_option("Such as logmel+apgd(order=20).")] = "logmel",
    output: Annotated[
        Path | None, output_option("A .npz or .csv file, or a folder for many. Default: print CSV.")
    ] = None,
    to: Annotated[str | None, format_option("npz or csv, within a folder. Default: npz.")] = None,
    rate: Rate = None,
    channel: Channel = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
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
