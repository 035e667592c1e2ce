"""`calibrate`: precision and thresholds from verdicts, with a picture and a model that has those thresholds."""

from pathlib import Path

from earmark.errors import InputError
from earmark.labels import Events
from earmark.metrics.verdicts import UNREVIEWED
from earmark.model import Detector, Model
from earmark.model.archive import check_model_output
from earmark.review import Calibration, Detections, Verdicts, estimate, judge_by_tables, read_detections
from earmark.review.judging import verdict_files
from earmark.support.console import listed, notice
from earmark.support.files import PathLike, check_not_inputs
from earmark.survey.detection import LOWEST_KEPT
from earmark.survey.models import Setting, described, model_files, model_name, open_model


def calibrate(
    events: PathLike | Events,
    verdicts: Verdicts = None,
    *,
    precision: float = 0.9,
    threshold: Setting = None,
    model: Model | PathLike | None = None,
    output: PathLike | None = None,
    plot: PathLike | None = None,
    label_column: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Calibration:
    """Estimate each class's precision from verdicts on some of its detections, and find the threshold for a better one.

    The sample that `sample` draws by score stands for the rest. Any other answer counts only for itself.

    Parameters
    ----------
    events
        All the detections: a table from earmark or another program, a folder of them, `Events` or a DataFrame.
    verdicts
        One or more tables with a `verdict` column, `Events` or a DataFrame. Verdicts in `events` itself count too.
    precision
        The share that should be right, of all the detections that a threshold keeps.
    threshold
        Judge the detections above this score: a number, or numbers by class. Below the run's own, it uses the
        scores that `detect` kept. Give `sample` the same.
    model, output
        The detector that made the detections, and a .earmark file for a copy of it with the thresholds found.
    plot
        A picture file for each class's curve from score to the probability of being right.
    label_column, encoding
        The column of labels and the code page, where a table leaves them in doubt.
    overwrite
        Replace a model or a picture that is already there.

    Returns
    -------
    Calibration
        Its `classes` hold each one's precision, 95% interval and threshold, or how many more verdicts it needs.

    Raises
    ------
    InputError
        If a table cannot be read, no verdict is about any of the detections, or a model has no threshold to take.

    Examples
    --------
    >>> from earmark import Event, Events
    >>> rows = [Event(n, n + 1, "owl", n / 100, verdict="yes" if n > 54 else "no") for n in range(100)]
    >>> owl = calibrate(Events(rows)).classes["owl"]
    >>> owl.precision, owl.threshold, owl.kept
    (0.45, 0.4995, 50)
    """
    if (model is None) != (output is None):
        raise InputError("--model and -o go together: the detector to copy, and the file for the copy")
    detections = read_detections(events, threshold=threshold, label_column=label_column, encoding=encoding)
    inputs = [*detections.files, *verdict_files(verdicts), *([] if model is None else model_files(model))]
    if output is not None:
        check_model_output(output, overwrite)
        check_not_inputs([Path(output)], inputs)
    reviewed = judge_by_tables(detections, verdicts, encoding)
    if (reviewed.verdict == UNREVIEWED).all():
        raise InputError(
            f"{detections.name}: none of its detections has a verdict; choose some with earmark sample,"
            " fill in yes or no, and give that table with --verdicts"
        )
    calibration = estimate(reviewed, precision)
    detector = None if model is None else _with_thresholds(model, detections, calibration)
    if plot is not None:
        from earmark.reports.figures import picture_output
        from earmark.reports.precision import plot_calibration

        with picture_output(
            plot, "calibrate", recordings=detections.recordings, inputs=inputs, overwrite=overwrite
        ) as save:
            save(plot_calibration(calibration))
    if detector is not None and output is not None:
        detector.save(output, overwrite)
    if loose := [
        name for name, at in calibration.thresholds.items() if LOWEST_KEPT < at == detections.thresholds.get(name)
    ]:
        notice(
            f"a lower threshold may also do for {listed(loose)}: give sample and calibrate --threshold {LOWEST_KEPT}"
        )
    return calibration


def _with_thresholds(model: Model | PathLike, detections: Detections, calibration: Calibration) -> Detector:
    """Return a detector with the thresholds found, and the smoothing and gaps under which they were found."""
    detector, found = open_model(model, Detector), calibration.thresholds
    used = (detections.record.model if detections.record else None) or {}
    if used and used["training"] != described(detector, model)["training"]:
        raise InputError(f"{model_name(model)}: is not {used.get('file', 'the model')}, which made {detections.name}")
    if not found:
        raise InputError(f"no class has a threshold for precision {calibration.wanted:g}; see why without -o")
    if others := [name for name in detector.classes if name not in found]:
        notice(
            f"these keep the thresholds that they had, and may fall short of {calibration.wanted:g}: {listed(others)}"
        )
    run = used.get("decisions", {})
    smoothing, gap = ({name: run[name][key] for name in found if name in run} for key in ("smoothing_s", "gap_s"))
    return detector.adjusted(threshold=found, smoothing=smoothing, gap=gap)
