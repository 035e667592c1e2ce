"""From detections and a person's verdicts to samples, precision and summaries, all in memory."""

from earmark.review.agreement import Agreement, agreement
from earmark.review.calibration import Calibration, ClassPrecision, estimate
from earmark.review.detections import Detections, gather_detections, read_detections
from earmark.review.history import History
from earmark.review.judging import Reviewed, Verdicts, judge, judge_by_tables
from earmark.review.sampling import choose
from earmark.review.tallies import Summary, tally

__all__ = [
    "Agreement",
    "Calibration",
    "ClassPrecision",
    "Detections",
    "History",
    "Reviewed",
    "Summary",
    "Verdicts",
    "agreement",
    "choose",
    "estimate",
    "gather_detections",
    "judge",
    "judge_by_tables",
    "read_detections",
    "tally",
]
