"""Notices and progress bars, both on standard error, and the pieces that messages share."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def notice(message: str) -> None:
    """Tell the user something that they should know, through the `earmark` logger."""
    logging.getLogger("earmark").warning("%s", message)


def listed(items: list[str], most: int = 5) -> str:
    """Return the first few items for a message, and how many more there are."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def one_line(error: Exception) -> str:
    """Return another library's message short enough, and on one line, to stand in one of ours."""
    return " ".join(str(error).split())[:300]


@contextmanager
def progress(description: str, total: float | None, unit: str = "") -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left, and yield the function that advances it.

    Nothing is drawn unless standard error is a terminal or a notebook. Bars may nest.
    """
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield lambda amount: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    digits = 0 if isinstance(total, int) else 2
    count = f"{{task.completed:.{digits}f}}" + ("" if total is None else f"/{total:.{digits}f}") + f" {unit}"
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn(count), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
