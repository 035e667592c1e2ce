"""A model that gives each clip one label."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from earmark.audio import Source
from earmark.errors import InputError
from earmark.model.base import Model
from earmark.model.pooling import Pooled
from earmark.support.arrays import Floats
from earmark.support.files import PathLike
from earmark.support.graph import run_graph

UNKNOWN = "unknown"
_BATCH_CLIPS = 1024


@dataclass(frozen=True)
class Prediction:
    """A clip's `label`, the `confidence` that its likeliest class is right, and every class's probability."""

    label: str
    confidence: float
    probabilities: dict[str, float]


@dataclass(frozen=True, kw_only=True, eq=False)
class Classifier(Model):
    """Labels a clip of any length, rate and number of channels.

    A clip's rows are pooled to one vector, from which the network gives a score for each class.

    Attributes
    ----------
    pooling : str
        How rows become a vector.
    temperature : float
        Probabilities are the softmax of the scores divided by this, which never changes the likeliest class.
    """

    task: ClassVar[str] = "classify"

    pooling: str = field(repr=False)
    temperature: float = field(default=1.0, repr=False)

    def classify(
        self,
        audio: PathLike | ArrayLike,
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        min_confidence: float = 0.0,
    ) -> Prediction:
        """Label a file, or samples at `sample_rate`. Below `min_confidence`, from 0 to 1, the label is `unknown`."""
        check_confidence(min_confidence)
        source = Source(audio, sample_rate, channel)
        self.frontend.check_bandwidth(source.name, source.sample_rate)
        return self.predict(next(self.pooled.rows(source)), min_confidence)[0]

    @cached_property
    def pooled(self) -> Pooled:
        """The way from a clip to its vector."""
        return Pooled.of(self.frontend, self.pooling)

    def predict(self, vectors: Floats, min_confidence: float = 0.0) -> list[Prediction]:
        """Label clips that are pooled already, as by `training.classifiers.clip_vectors`."""
        check_confidence(min_confidence)
        scores, predictions = self.scores(vectors), []
        for best, row in zip(scores.argmax(axis=1), softmax(scores / self.temperature).tolist(), strict=True):
            label = self.classes[best] if row[best] >= min_confidence else UNKNOWN
            predictions.append(Prediction(label, row[best], dict(zip(self.classes, row, strict=True))))
        return predictions

    def scores(self, vectors: Floats) -> Floats:
        """Return the network's uncalibrated scores for pooled clips, shape (n_clips, n_classes)."""
        batches = np.split(vectors, range(_BATCH_CLIPS, len(vectors), _BATCH_CLIPS))
        return np.concatenate([run_graph(self.graph, batch) for batch in batches], dtype=np.float64)

    def own_settings(self) -> dict[str, Any]:
        return {"pooling": self.pooling, "temperature": self.temperature}

    @classmethod
    def from_manifest(cls, manifest: dict[str, Any], **shared: Any) -> Self:
        model = cls(pooling=manifest["pooling"], temperature=float(manifest["temperature"]), **shared)
        if not 0 < model.temperature < np.inf:
            raise ValueError("the temperature is not a positive number")
        if model.scores(np.zeros((1, model.pooled.n_columns), np.float32)).shape != (1, len(model.classes)):
            raise ValueError("the network does not give a score for each class")
        return model


def check_confidence(min_confidence: float) -> None:
    """Refuse a limit that is not a probability, such as a percentage."""
    if not 0 <= min_confidence <= 1:
        raise InputError(f"the lowest confidence must be from 0 to 1, not {min_confidence}")


def softmax(scores: Floats) -> Floats:
    """Turn each row of scores into probabilities."""
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
