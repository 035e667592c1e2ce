"""Arguments and options that several commands share, so that their names and meanings agree."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[Path, Argument(metavar="DATA", help="A folder or table of labelled recordings or clips.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .earmark file made by `earmark train`.")]
AudioFile = Annotated[Path, Argument(metavar="AUDIO", help="An audio file.")]
AudioPaths = Annotated[list[Path], Argument(metavar="AUDIO...", help="Audio files, or folders to search.")]

Labels = Annotated[Path | None, Option("--labels", help="A label table or folder, if not beside the audio.")]
LabelColumn = Annotated[str | None, Option("--label-column", help="The table column that holds the labels.")]
Channel = Annotated[
    int | None, Option("--channel", help="The channel to use, from 1; 0 is the average. Default: decided per file.")
]
Rate = Annotated[int | None, Option("--rate", metavar="HZ", help="The sample rate to analyse at.")]
Start = Annotated[float, Option("--start", metavar="SECONDS", help="Where to begin in the recording.")]
Duration = Annotated[float | None, Option("--duration", metavar="SECONDS", help="How much of it to use.")]
Seed = Annotated[int, Option("--seed", min=0, max=2**32 - 1, help="The same seed repeats the result.")]
Effort = Annotated[float, Option("--effort", help="Scales how long a detector trains.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", help="Workers to run at once. Default: one per core.")]
Scheduler = Annotated[str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace label files that are already there.")]
