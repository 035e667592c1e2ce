"""Learn your sounds from labelled recordings and find them in new audio."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.1"

if TYPE_CHECKING:
    from earmark.app.serving import serve as serve
    from earmark.datasets import Dataset as Dataset, Recording as Recording, load_dataset as load_dataset, mix as mix
    from earmark.errors import Cancelled as Cancelled, EarmarkError as EarmarkError
    from earmark.experiments import Result as Result
    from earmark.features import Features as Features, extract as extract, extract_file as extract_file
    from earmark.features.ins import (
        Stationarity as Stationarity,
        StationarityWindow as StationarityWindow,
        stationarity as stationarity,
        stationarity_file as stationarity_file,
    )
    from earmark.jobs import Outcome as Outcome
    from earmark.labels import (
        Annotation as Annotation,
        Event as Event,
        Events as Events,
        convert as convert,
        read_events as read_events,
        write_events as write_events,
    )
    from earmark.metrics import score as score
    from earmark.model import Classifier as Classifier, Detector as Detector, Prediction as Prediction, load as load
    from earmark.outputs import Record as Record, read_record as read_record
    from earmark.reports.activity import plot_activity as plot_activity
    from earmark.reports.info import info as info
    from earmark.reports.levels import plot_levels as plot_levels
    from earmark.reports.plot import plot as plot
    from earmark.reports.precision import plot_calibration as plot_calibration
    from earmark.reports.sites import plot_site as plot_site
    from earmark.reports.stationarity import plot_stationarity as plot_stationarity
    from earmark.review import (
        Calibration as Calibration,
        ClassPrecision as ClassPrecision,
        History as History,
        Summary as Summary,
    )
    from earmark.searching import (
        Exploration as Exploration,
        Group as Group,
        Index as Index,
        cache_info as cache_info,
        clear_cache as clear_cache,
        explore as explore,
        open_index as open_index,
        search as search,
    )
    from earmark.sound_levels import Levels as Levels, measure_levels as measure_levels, read_levels as read_levels
    from earmark.support.progress import Progress as Progress
    from earmark.survey import (
        classify as classify,
        listen as listen,
        stored_detections as stored_detections,
        write_features as write_features,
    )
    from earmark.training import train as train
    from earmark.training.transformer import FeatureTransformer as FeatureTransformer
    from earmark.workflows.calibration import calibrate as calibrate
    from earmark.workflows.demo import Demo as Demo, demo as demo
    from earmark.workflows.detection import detect as detect
    from earmark.workflows.experiments import evaluate as evaluate, reproduce as reproduce
    from earmark.workflows.levels import levels as levels
    from earmark.workflows.report import report as report
    from earmark.workflows.sampling import sample as sample
    from earmark.workflows.summaries import summary as summary

# Each name is imported on first use, so that `earmark --help` loads no numerical library.
_NAMES = {
    "app.serving": ("serve",),
    "datasets": ("Dataset", "Recording", "load_dataset", "mix"),
    "errors": ("Cancelled", "EarmarkError"),
    "experiments": ("Result",),
    "features": ("Features", "extract", "extract_file"),
    "features.ins": ("Stationarity", "StationarityWindow", "stationarity", "stationarity_file"),
    "jobs": ("Outcome",),
    "labels": ("Annotation", "Event", "Events", "convert", "read_events", "write_events"),
    "metrics": ("score",),
    "model": ("Classifier", "Detector", "Prediction", "load"),
    "outputs": ("Record", "read_record"),
    "reports.activity": ("plot_activity",),
    "reports.info": ("info",),
    "reports.levels": ("plot_levels",),
    "reports.plot": ("plot",),
    "reports.precision": ("plot_calibration",),
    "reports.sites": ("plot_site",),
    "reports.stationarity": ("plot_stationarity",),
    "review": ("Calibration", "ClassPrecision", "History", "Summary"),
    "searching": ("Exploration", "Group", "Index", "cache_info", "clear_cache", "explore", "open_index", "search"),
    "sound_levels": ("Levels", "measure_levels", "read_levels"),
    "support.progress": ("Progress",),
    "survey": ("classify", "listen", "stored_detections", "write_features"),
    "training": ("train",),
    "training.transformer": ("FeatureTransformer",),
    "workflows.calibration": ("calibrate",),
    "workflows.demo": ("Demo", "demo"),
    "workflows.detection": ("detect",),
    "workflows.experiments": ("evaluate", "reproduce"),
    "workflows.levels": ("levels",),
    "workflows.report": ("report",),
    "workflows.sampling": ("sample",),
    "workflows.summaries": ("summary",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
# `help(earmark)` and `import *` fetch every name listed, and this one cannot be had without scikit-learn.
__all__ = [name for name in _HOMES if name != "FeatureTransformer"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
