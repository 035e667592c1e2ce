"""Every metric for a reference and an estimate, as files or in memory."""

import os
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.labels import IGNORE, match_names, merge_spellings, read_durations
from earmark.metrics.clips import clip_scores
from earmark.metrics.events import COLLAR_S, OFFSET_TOLERANCE, count_events
from earmark.metrics.pairing import Durations, pair
from earmark.metrics.segments import SEGMENT_S, count_segments
from earmark.metrics.sides import Labels, load_sides
from earmark.support.console import listed, notice
from earmark.support.files import PathLike


def score(
    reference: Labels,
    estimate: Labels,
    *,
    durations: PathLike | Durations | None = None,
    scores: PathLike | None = None,
    segment: float = SEGMENT_S,
    collar: float = COLLAR_S,
    offset_tolerance: float = OFFSET_TOLERANCE,
    label_column: str | None = None,
) -> dict[str, Any]:
    """Compare an estimate with a reference: timed events, or clips with one label each.

    Parameters
    ----------
    reference, estimate : path, events or dict
        A label file or a folder of them, events, a table of clips, a dict from each clip's name to its label, or what
        `detect` or `classify` returned. A reference may also be a folder with a subfolder for each class.
    durations : path or dict, optional
        The recordings to score and their lengths in seconds. By default they are those that the reference names,
        with the lengths that either side knows.
    scores : path, optional
        A folder of frame scores or of operating points, for PSDS.
    segment : float
        Seconds in a segment.
    collar : float
        How many seconds an event's onset and offset may be out.
    offset_tolerance : float
        How far its offset may be out instead, as a fraction of the reference event's length, if that is more.
    label_column : str, optional
        The column that holds the labels, on whichever side has it.

    Returns
    -------
    dict
        What ``earmark score --json`` prints. A figure that is undefined is None.

    Examples
    --------
    >>> from earmark import Event
    >>> report = score([Event(0, 4, "dog")], [Event(0.1, 3, "dog")])
    >>> report["segment"]["micro"]["recall"], report["event"]["micro"]["f1"]
    (0.75, 0.0)
    """
    real, found = load_sides(reference, estimate, label_column)
    if isinstance(real, dict) and isinstance(found, dict):
        if durations is not None or scores is not None:
            raise InputError("durations and scores are for timed events, and these labels are of whole clips")
        return _score_clips(real, found)
    if isinstance(real, dict) or isinstance(found, dict):
        clips, timed = ("reference", "estimate") if isinstance(real, dict) else ("estimate", "reference")
        raise InputError(f"the {clips} labels whole clips and the {timed} has timed events; give two of one kind")

    pairing = pair(real, found, read_durations(durations) if isinstance(durations, str | os.PathLike) else durations)
    events = count_events(pairing, collar, offset_tolerance).summary()
    hours = float(pairing.hours.sum())
    report = {
        "segment": count_segments(pairing, segment).summary(),
        "event": events,
        "false_alarms_per_hour": events["micro"]["false_alarms_per_hour"],
        "recordings": len(pairing.recordings),
        "hours": hours if hours >= 0 else None,
        "settings": {"segment_s": segment, "collar_s": collar, "offset_tolerance": offset_tolerance},
    }
    if scores is not None:
        from earmark.metrics.sweeps import psds_of_folder

        report["psds"] = psds_of_folder(pairing, Path(scores))
    return report


def _score_clips(reference: dict[str, str], estimate: dict[str, str]) -> dict[str, Any]:
    spelling = merge_spellings([*reference.values(), *estimate.values()])
    truth = {name: spelling[label] for name, label in reference.items() if spelling[label] not in {"", IGNORE}}
    same = match_names(estimate, reference)
    given = {same[name]: spelling[label] or None for name, label in estimate.items() if same.get(name) in truth}
    if not given:
        raise InputError(
            "the estimate and the reference have no labelled clip in common: "
            f"one has {listed([*estimate], 2) or 'none'} and the other {listed([*truth], 2) or 'none'}"
        )
    if strangers := [name for name in estimate if same.get(name) not in truth]:
        notice(f"not scored, as the reference gives them no label: {listed(strangers)}")
    if unanswered := [name for name in truth if given.get(name) is None]:
        notice(f"counted as wrong, as the estimate gives them no label: {listed(unanswered)}")
    return clip_scores([*truth.values()], [given.get(name) for name in truth])
