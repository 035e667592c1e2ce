"""Fitting a model and exporting it: the only layer that uses PyTorch or scikit-learn."""

from earmark.training.kinds import KINDS, Kind, choose_kind
from earmark.training.trainer import train

__all__ = ["KINDS", "Kind", "choose_kind", "train"]
