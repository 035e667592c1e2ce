"""The model file, and the way from audio through features and scores to events or labels."""

from earmark.model.base import Model
from earmark.model.decisions import Decisions
from earmark.model.detector import Detector, Scores, ScoreStream, Window
from earmark.model.frontend import Frontend
from earmark.model.loading import load
from earmark.model.source import Source

__all__ = ["Decisions", "Detector", "Frontend", "Model", "ScoreStream", "Scores", "Source", "Window", "load"]
