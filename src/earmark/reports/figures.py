"""Saving figures. They are made without pyplot, so they need no display and share no state."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure

from earmark.errors import InputError
from earmark.support.console import notice
from earmark.support.files import PathLike, written_whole

SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_picture(path: PathLike) -> None:
    """Refuse, before any long work, a name that does not say which kind of picture to write."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in one of {', '.join(SUFFIXES)}")


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a picture whole, in the format that its name ends in."""
    check_picture(path)
    with written_whole(path) as draft, warnings.catch_warnings(record=True) as caught:
        figure.savefig(draft)
    if any("missing from" in str(warning.message) for warning in caught):
        notice(f"{path}: the font lacks some characters of the labels; set font.family in your matplotlibrc")
