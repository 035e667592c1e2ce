"""`earmark info`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from earmark.cli.options import Json, LabelColumn, Labels
from earmark.cli.printing import print_json


def command(
    path: Annotated[Path, Argument(metavar="PATH", help="An audio file, a data set, a label file or a model.")],
    labels: Labels = None,
    label_column: LabelColumn = None,
    as_json: Json = False,
) -> None:
    """Describe audio, a data set, labels or a model.

    For a data set, shows what training would see: recordings, hours, classes, overlaps and what was left out.
    """
    from earmark.reports.info import info, print_info

    report = info(path, labels=labels, label_column=label_column)
    if as_json:
        print_json(report)
    else:
        print_info(report)
