"""A survey's methods in words, from its run record and its verdicts."""

from collections.abc import Iterable, Mapping
from typing import Any

from earmark.review import Calibration, Summary


def counted(number: int, noun: str) -> str:
    """Return a number with its noun.

    Examples
    --------
    >>> counted(1, "site"), counted(1200, "class")
    ('1 site', '1,200 classes')
    """
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def methods(summary: Summary, calibration: Calibration) -> list[str]:
    """Return the paragraphs. They say only what the record and the tables show."""
    review = [] if summary.reviewed.are_labels else [_review(summary, calibration)]
    return [" ".join(filter(None, part)) for part in (_detection(summary), *review, _counting(summary))]


def _detection(summary: Summary) -> list[str]:
    detections = summary.reviewed.detections
    record, name = detections.record, detections.source.name if detections.source else "a table"
    rates = [each.sample_rate / 1000 for each in detections.recordings if each.sample_rate]
    sampled = f", sampled at {_range(rates)} kHz" if rates else ""
    sentences = [f"The results cover {counted(len(detections.recordings), 'recording')}{sampled}."]
    if summary.reviewed.are_labels:
        sentences.append(f"The events are the labels in {name}." * bool(len(detections)))
    elif record is None or not record.model:
        made = "which has no record of how they were made" if record is None else f"made by earmark {record.command}"
        sentences.append(f"The detections were read from {name}, {made}.")
    else:
        sentences.append(f"Sounds were detected with earmark {record.earmark_version}, {_model(record.model)}")
        if detections.source and detections.source.is_file() and not record.has_unchanged(detections.source):
            sentences.append(f"The table of detections, {name}, was edited after that.")
    if detections.thresholds:
        values = detections.thresholds.values()
        own = "its class's threshold, from " * (len(set(values)) > 1)
        sentences.append(f"A detection was kept if its score was above {own}{_range(values)}.")
    return sentences


def _model(model: Mapping[str, Any]) -> str:
    name = f"the detector {model['file']}" if "file" in model else "a detector"
    text = (
        f"using {name} (SHA-256 {model['digest'][:12]}): a {model['model']} model of"
        f" {counted(len(model['classes']), 'class')}, on {model['features']} features of audio at"
        f" {model['sample_rate'] / 1000:g} kHz."
    )
    if decisions := model.get("decisions", {}).values():
        smoothing, gap = (_range(each[key] for each in decisions) for key in ("smoothing_s", "gap_s"))
        text += f" Its scores were averaged over {smoothing} s, and pauses of up to {gap} s were joined."
    return text


def _review(summary: Summary, calibration: Calibration) -> list[str]:
    yes, no, unsure, sampled, total = (
        sum(getattr(each, name) for each in calibration.classes.values())
        for name in ("yes", "no", "unsure", "sampled", "detections")
    )
    if not yes + no + unsure:
        return ["No detection has been checked, so the share that is right is unknown."]
    sentences = [
        f"Of {counted(total, 'detection')}, {yes + no + unsure:,} had a verdict: {yes:,} confirmed, {no:,} rejected"
        f" and {unsure:,} unsure.",
        "Only the confirmed are counted." if summary.only_confirmed else "The rejected are left out of the counts.",
    ]
    if sampled and yes + no + unsure < total:
        has_own = any(each.sampled for each in calibration.classes.values() if each.own_choice)
        sentences += [
            f"Precision was estimated from {sampled:,} of those, taken at random within bands of score and weighted by"
            " the size of each band; other verdicts count only for themselves.",
            "The sample was not drawn by earmark, and is assumed to be random." * has_own,
            "Intervals are 95% Agresti-Coull intervals, corrected for continuity, at the sample's effective size.",
        ]
    return sentences


def _counting(summary: Summary) -> list[str]:
    clock, day_start = summary.calendar.clock, summary.calendar.day_start
    one, missed = "A detection", "that the detector missed were not measured, so a lack of detections"
    if summary.reviewed.are_labels:
        one, missed = "An event", "that nobody labelled were not counted, so a lack of events"
    return [
        "Times are as the recorders showed them." if clock.zone is None else f"Times are in {clock.zone}.",
        f"Recorders that stated no zone were taken to be set to {clock.recorders}." if clock.recorders else "",
        f"A day runs from {day_start:02}:00, under the date on which it began." if day_start else "",
        f"{one} counts in the day and hour in which it began. The hours of recorders that ran at once add up.",
        f"Sounds {missed} does not show absence.",
    ]


def _range(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(f"{value:g}" for value in (ordered[0], ordered[-1])))
