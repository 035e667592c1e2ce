"""How far a table of detections agrees with a person's answers, so that two models can be set beside each other."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from earmark.labels import Event, match_names
from earmark.labels.answers import class_key
from earmark.review.detections import Detections


class Agreement(NamedTuple):
    """A class's `detections`; its `yes` answers and those `found`; its `no` answers and those `repeated`."""

    detections: int
    yes: int
    found: int
    no: int
    repeated: int


def agreement(detections: Detections, verdicts: Iterable[Event]) -> dict[str, Agreement]:
    """Count for each class the answers that a detection of it overlaps, among those about the recordings analysed.

    A model does better on the answers that it was trained on, so these are no estimate of its precision or recall.

    Parameters
    ----------
    detections
        As `read_detections` returns them.
    verdicts
        Rows with a verdict. Only a yes or a no with times is counted.

    Returns
    -------
    dict
        An `Agreement` for each class that was sought.

    Examples
    --------
    >>> from earmark import Events
    >>> from earmark.review import read_detections
    >>> found = read_detections(Events([Event(1, 2, "owl", 0.9, "a.wav")]))
    >>> agreement(found, [Event(at, at + 1, "owl", filename="a.wav", verdict="yes") for at in (1.2, 5)])
    {'owl': Agreement(detections=1, yes=2, found=1, no=0, repeated=0)}
    """
    rows = [row for row in verdicts if row.timed and row.verdict in {"yes", "no"}]
    analysed = match_names((row.filename for row in rows), detections.table.names)
    rows = [row for row in rows if row.filename in analysed]
    given, missed = (
        Counter((class_key(row.label), row.verdict) for row in each)
        for each in (rows, detections.finder.answers(rows).unmatched)
    )
    overlapped, counts = given - missed, {}
    for name, own in detections.rows_by_class.items():
        yes, no = ((class_key(name), verdict) for verdict in ("yes", "no"))
        counts[name] = Agreement(len(own), given[yes], overlapped[yes], given[no], overlapped[no])
    return counts
