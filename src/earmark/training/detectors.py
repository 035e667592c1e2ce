"""Training a detector: split off validation recordings, fit a network, and report on it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from earmark.datasets import Dataset, Recording, split_groups
from earmark.errors import InputError
from earmark.labels import Event
from earmark.model import Decisions, Detector, Frontend, Window
from earmark.model.timeline import Timeline
from earmark.support.arrays import Floats
from earmark.training.backend import best_device, export_detector, repeatable
from earmark.training.frames import Frames
from earmark.training.maxout import fit_maxout
from earmark.training.rows import Reading, dataset_rows
from earmark.training.validation import Validation

VALIDATION_PARTS = 8  # an eighth of a fold's training side makes the 70/10/20 split of Diment et al.


def fit_detector(
    dataset: Dataset, frontend: Frontend, kind: str, reading: Reading, seed: int, effort: float
) -> Detector:
    """Fit a `conv` or `maxout` detector."""
    training, held_out = _hold_out(dataset, seed)
    classes, rng = dataset.classes, np.random.default_rng(seed)
    ordered = dataset.subset([*training, *held_out])
    labelled = zip(dataset_rows(ordered, frontend, reading), (each.events for each in ordered.recordings), strict=True)
    frames = Frames.gather(labelled, classes, Timeline(frontend.grid))
    plain = Decisions((0.5,) * len(classes), (0,) * len(classes), (0,) * len(classes), median=True)
    with repeatable(seed, reading.jobs):
        network, epochs = fit_maxout(frames, len(training), rng, effort)
    graph = export_detector(network, frontend.n_columns)
    detector = Detector(kind=kind, classes=classes, frontend=frontend, graph=graph, window=Window(), decisions=plain)
    rows = [frames.rows[frames.of(len(training) + index)] for index in range(len(held_out))]
    validation = Validation(detector, dataset.subset(held_out), rows).report(plain)
    return replace(detector, training={"epochs": epochs, "validation": validation})


def _hold_out(dataset: Dataset, seed: int) -> tuple[list[Recording], list[Recording]]:
    n_groups = len({recording.group for recording in dataset.recordings})
    held_out, *rest = split_groups(dataset, min(VALIDATION_PARTS, n_groups), seed=seed)
    return [recording for part in rest for recording in part.recordings], list(held_out.recordings)
