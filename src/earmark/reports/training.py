"""What training found, for the terminal."""

from typing import Any

from earmark.model import Model
from earmark.reports.terminal import print_table

_RATES = ("f1", "precision", "recall")


def print_training(model: Model) -> None:
    """Print a model's validation results by class."""
    validation, examples = model.training["validation"], model.training["examples"]
    if validation is None:
        print_table(["Class", "Examples"], examples.items(), title="Too little data to hold any back for validation")
    elif model.task == "detect":
        segment, event = validation["segment"], validation["event"]
        rows = [
            [name, count, *_figures(segment["classes"].get(name)), _figures(event["classes"].get(name))[0]]
            for name, count in examples.items()
        ]
        rows.append(["All", sum(examples.values()), *_figures(segment["micro"]), _figures(event["micro"])[0]])
        title = f"Validation on held-out audio ({validation['held_out']}); - marks a class that is not in it"
        print_table(["Class", "Events", "Segment F1", "Precision", "Recall", "Event F1"], rows, title=title)
    else:
        rows = [[name, count, *_figures(validation["classes"].get(name))] for name, count in examples.items()]
        title = f"Validation on held-out clips: balanced accuracy {validation['balanced_accuracy']:.3f}"
        print_table(["Class", "Clips", "F1", "Precision", "Recall"], rows, title=title)


def _figures(rates: dict[str, Any] | None) -> list[float | None]:
    return [rates[key] if rates and rates["hits"] + rates["misses"] else None for key in _RATES]
