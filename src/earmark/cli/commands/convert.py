"""`earmark convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earmark.cli.options import LabelColumn, Overwrite


def command(
    labels: Annotated[Path, Argument(metavar="LABELS", help="A label file of any format, or a folder of them.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file, or a folder for Audacity or Raven. Default: print.")
    ] = None,
    to: Annotated[
        str | None,
        Option("--to", metavar="FORMAT", help="dcase, csv, audacity or raven. Default: by the output's name."),
    ] = None,
    label_column: LabelColumn = None,
    overwrite: Overwrite = False,
) -> None:
    """Convert labels between Audacity, Raven, DCASE and CSV, or from JAMS."""
    from earmark.labels import convert
    from earmark.support.console import notice

    events = convert(labels, output, to=to, label_column=label_column, overwrite=overwrite)
    if output is not None:
        notice(f"wrote {output} (events: {len(events):,}, recordings: {len(events.durations):,})")
