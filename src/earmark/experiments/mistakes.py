"""The mistakes that are most worth listening to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from earmark.datasets import Recording
from earmark.experiments.trials import Trial
from earmark.labels import BACKGROUND, IGNORE, Event

MOST = 12


@dataclass(frozen=True)
class Mistake:
    """An `event` that was wrongly found or was missed, and the classes that the other side has at that time."""

    recording: Recording
    event: Event
    missed: bool
    instead: list[str]


def worst_mistakes(trial: Trial) -> list[Mistake]:
    """Return the most confident wrong answers, and for a detector also the longest events that it wholly missed."""
    found, wrong, missed = trial.found.by_recording(), [], []
    for recording in trial.tested.recordings:
        given = found[recording.name]
        real = [Event(0.0, recording.duration_s, recording.label)] if recording.label else list(recording.events)
        ignored = [event for event in real if event.label == IGNORE]
        real = [event for event in real if event.label not in (IGNORE, BACKGROUND)]
        wrong += [(event, recording, real + ignored) for event in given]
        missed += [(event, recording, given + ignored) for event in real]
    wrong.sort(key=lambda entry: -(entry[0].confidence or 0))
    missed.sort(key=lambda entry: entry[0].onset - entry[0].offset)
    if trial.clips:
        return _varied(_unmatched(wrong, missed=False), MOST)
    return _varied(_unmatched(wrong, missed=False), MOST // 2) + _varied(_unmatched(missed, missed=True), MOST // 2)


def _unmatched(entries: list[tuple[Event, Recording, list[Event]]], missed: bool) -> Iterator[Mistake]:
    for event, recording, others in entries:
        labels = {other.label for other in others if other.onset <= event.offset and event.onset <= other.offset}
        if not labels & {event.label, IGNORE}:
            yield Mistake(recording, event, missed, sorted(labels))


def _varied(mistakes: Iterable[Mistake], most: int) -> list[Mistake]:
    """Take the first few, but one for each class and group: ten slices of one mistake teach no more than one."""
    chosen: dict[tuple[str, str], Mistake] = {}
    for mistake in mistakes:
        chosen.setdefault((mistake.event.label, mistake.recording.group), mistake)
        if len(chosen) == most:
            break
    return list(chosen.values())
