"""The model file, and the way from audio through features and scores to events or labels."""

from earmark.audio import Source
from earmark.model.base import Model
from earmark.model.classifier import UNKNOWN, Classifier, Prediction
from earmark.model.decisions import Decisions
from earmark.model.detector import Detector, Scores, ScoreStream, Window
from earmark.model.frontend import Frontend
from earmark.model.loading import load

__all__ = [
    "UNKNOWN",
    "Classifier",
    "Decisions",
    "Detector",
    "Frontend",
    "Model",
    "Prediction",
    "ScoreStream",
    "Scores",
    "Source",
    "Window",
    "load",
]
