"""A table of levels in a few lines, for the terminal."""

from earmark.reports.terminal import print_table
from earmark.sound_levels import Levels


def print_levels(levels: Levels) -> None:
    """Print each site's level and its sources' shares, over all the time that was measured."""
    formats = {"share": ".1%", "LAeq": ".1f", "LAFmax": ".1f"}
    rows = [
        [
            row["site"],
            row["source"],
            *(None if row[name] is None else format(row[name], form) for name, form in formats.items()),
            row["flags"],
        ]
        for row in levels.overall()
    ]
    print_table(["Site", "Source", "Share", "LAeq", "LAFmax", "Flags"], rows, title=f"Over all rows, in {levels.unit}")
