"""What all figures share. They are made without pyplot, so they need no display and share no state."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from earmark.errors import InputError
from earmark.outputs import Output
from earmark.support.console import notice
from earmark.support.files import PathLike, written_whole

SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_DPI = 150


@contextmanager
def picture_output(path: PathLike | None, command: str, **options: Any) -> Iterator[Callable[[Figure], None]]:
    """Yield the function that saves a command's picture, through an `Output` with these options, if it has a `path`."""
    if path is None:
        yield lambda figure: None
        return
    _check_suffix(path)
    with Output(path, command, **options) as output:
        yield lambda figure: save_figure(figure, output.draft())


def _check_suffix(path: PathLike) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in one of {', '.join(SUFFIXES)}")


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a picture whole, in the format that its name ends in."""
    _check_suffix(path)
    with written_whole(path) as draft, warnings.catch_warnings(record=True) as caught:
        figure.savefig(draft, dpi=_DPI)
    if any("missing from" in str(warning.message) for warning in caught):
        notice(f"{Path(path).name}: the font lacks some characters of the labels; set font.family in your matplotlibrc")


def shortened(label: str, most: int = 48) -> str:
    """Return a label that fits in a picture. It keeps both ends, where like names tend to differ."""
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"
