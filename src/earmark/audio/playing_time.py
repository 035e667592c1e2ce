"""Times as an editor such as Audacity shows them, which in a time-expanded or triggered file are not those of life."""

from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from earmark.audio.probing import examine
from earmark.support.arrays import Floats
from earmark.support.files import PathLike


def true_times(path: PathLike, seconds: ArrayLike) -> Floats:
    """Return the seconds since recording began of these times in an editor. For most files they are the same.

    Parameters
    ----------
    path
        The audio file.
    seconds
        Times as an editor shows them.

    Returns
    -------
    array
        Of the same shape.

    Raises
    ------
    AudioError
        If the file cannot be read.

    Examples
    --------
    >>> true_times("card/dawn.flac", [0.5, 2]).tolist()
    [0.5, 2.0]
    """
    file = examine(path)
    stored, true = _edges(path)
    return _moved(np.asarray(seconds, float) * (file.played_rate / file.info.sample_rate), stored, true)


def playing_times(path: PathLike, seconds: ArrayLike) -> Floats:
    """Return where an editor shows these seconds since recording began. For most files they are the same.

    Parameters
    ----------
    path
        The audio file.
    seconds
        Times since recording began, as earmark gives them.

    Returns
    -------
    array
        Of the same shape.

    Raises
    ------
    AudioError
        If the file cannot be read.

    Examples
    --------
    >>> playing_times("card/dawn.flac", [0.5, 2]).tolist()
    [0.5, 2.0]
    """
    file = examine(path)
    stored, true = _edges(path)
    return _moved(np.asarray(seconds, float), true, stored) * (file.info.sample_rate / file.played_rate)


def _edges(path: PathLike) -> tuple[Floats, Floats]:
    """Return the times at which the pieces of a triggered file begin, among the samples stored and in life."""
    file = examine(path)
    stored = [piece.start for piece in file.pieces] or [0]
    true = list(accumulate((piece.n_samples for piece in file.pieces[:-1]), initial=0))
    return np.divide(stored, file.info.sample_rate), np.divide(true, file.info.sample_rate)


def _moved(seconds: Floats, edges: Floats, to_edges: Floats) -> Floats:
    moved: Floats = seconds + np.interp(seconds, edges, to_edges - edges)
    return moved
