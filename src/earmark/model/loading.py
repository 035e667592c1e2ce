"""Opening a model file."""

from typing import Any

from earmark.errors import ModelError
from earmark.model import archive
from earmark.model.base import NETWORK
from earmark.model.classifier import Classifier
from earmark.model.detector import Detector
from earmark.model.frontend import Frontend
from earmark.model.migrations import migrated
from earmark.support.files import PathLike


def load(path: PathLike) -> Detector | Classifier:
    """Open a `.earmark` file. No code in it is run, and no other file is read.

    Parameters
    ----------
    path
        The model file, from this release or an earlier one.

    Returns
    -------
    Detector or Classifier
        Whichever was trained.

    Raises
    ------
    ModelError
        If the file is missing, damaged, no model, or from a newer release.

    Examples
    --------
    >>> model = load("detector.earmark")
    >>> model.task, model.classes
    ('detect', ['hum', 'whistle'])
    """
    try:
        return _build(*archive.unpack(path))
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    except KeyError as error:
        raise ModelError(f"{path}: is damaged: {error} is missing or unknown") from None
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: is damaged: {error}") from None


def _build(manifest: dict[str, Any], graphs: dict[str, bytes]) -> Detector | Classifier:
    manifest = migrated(manifest)
    classes = manifest["classes"]
    if not (isinstance(classes, list) and all(isinstance(name, str) for name in classes)):
        raise ValueError("the classes are not a list of names")
    tasks: dict[str, type[Detector | Classifier]] = {Detector.task: Detector, Classifier.task: Classifier}
    return tasks[manifest["task"]].from_manifest(
        manifest,
        graphs,
        kind=str(manifest["kind"]),
        classes=classes,
        frontend=Frontend.from_manifest(manifest, graphs),
        graph=graphs[NETWORK],
        training=dict(manifest["training"]),
    )
