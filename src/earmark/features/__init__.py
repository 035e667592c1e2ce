"""Audio to rows of numbers: a module for each feature, and the streaming that they share."""

from earmark.features.base import Feature, Grid
from earmark.features.cache import cache_info, clear_cache
from earmark.features.extraction import Features, extract, extract_file, rows_of
from earmark.features.spec import Spec, parse_spec
from earmark.features.stream import FeatureStream

__all__ = [
    "Feature",
    "FeatureStream",
    "Features",
    "Grid",
    "Spec",
    "cache_info",
    "clear_cache",
    "extract",
    "extract_file",
    "parse_spec",
    "rows_of",
]
