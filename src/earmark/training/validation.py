"""A detector's scores on held-out recordings, and how well any decisions do on them."""

from typing import Any

import numpy as np

from earmark.datasets import Dataset
from earmark.labels import Events
from earmark.metrics import Counts, event_counts, segment_counts
from earmark.model import Decisions, Detector
from earmark.model.windowed import Windowed
from earmark.support.arrays import Floats

_PIECE_FRAMES = 8192


class Validation:
    """Runs the network once on the `rows` of each held-out recording."""

    def __init__(self, detector: Detector, held_out: Dataset, rows: list[Floats]) -> None:
        self.detector, self.held_out, self._reference = detector, held_out, held_out.events
        self.scores = [self._run(each) for each in rows]

    def counts(self, decisions: Decisions, smoothed: list[Floats]) -> tuple[Counts, Counts]:
        """Return the segment and the event counts for scores that these decisions have smoothed."""
        found = Events(
            (
                event
                for recording, scores in zip(self.held_out.recordings, smoothed, strict=True)
                for event in self.detector.events(decisions.runs(scores), recording.duration_s, recording.name)
            ),
            self._reference.durations,
        )
        return segment_counts(self._reference, found), event_counts(self._reference, found)

    def report(self, decisions: Decisions) -> dict[str, Any]:
        """Return the segment and event metrics, in the shape that `score` gives."""
        segment, event = self.counts(decisions, [decisions.smooth(scores) for scores in self.scores])
        return {"segment": segment.summary(), "event": event.summary()}

    def _run(self, rows: Floats) -> Floats:
        window, nothing = self.detector.window, np.empty((0, len(self.detector.classes)), np.float32)
        network = Windowed(self.detector.run_network, window.before, window.after, nothing, window.stride)
        starts = range(0, len(rows), _PIECE_FRAMES)
        return np.concatenate([network.push(rows[at : at + _PIECE_FRAMES], at == starts[-1]) for at in starts])
