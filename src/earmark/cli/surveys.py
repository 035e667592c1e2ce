"""What the commands that run a model over audio share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from earmark.errors import InputError
from earmark.support.console import notice

if TYPE_CHECKING:
    from earmark.survey import Outcome

_PER_CLASS = "[CLASS=]NUMBER"
Threshold = Annotated[
    list[str] | None,
    Option("--threshold", metavar=_PER_CLASS, help="The score, from 0 to 1, that a sound must pass. Repeatable."),
]
Smoothing = Annotated[
    list[str] | None, Option("--smoothing", metavar=_PER_CLASS, help="Seconds to average scores over. Repeatable.")
]
Gap = Annotated[
    list[str] | None, Option("--gap", metavar=_PER_CLASS, help="The longest pause within an event. Repeatable.")
]


def per_class(option: str, texts: list[str] | None) -> dict[str | None, float]:
    """Read an option's values; the key None holds the number for every class that is not named.

    Examples
    --------
    >>> per_class("--gap", ["dog=2", "0.5"])
    {'dog': 2.0, None: 0.5}
    """
    numbers: dict[str | None, float] = {}
    for text in texts or []:
        name, equals, number = text.rpartition("=")
        try:
            numbers[name.strip() if equals else None] = float(number)
        except ValueError:
            raise InputError(f"{option} takes NUMBER or CLASS=NUMBER, such as 0.5 or dog=0.5, not {text!r}") from None
    return numbers


def finish(outcome: "Outcome[Any]", output: Path | None) -> None:
    """Say what was done, and exit with 1 if some files failed."""
    if output is not None and str(output) != "-":
        notice(f"wrote {output} ({outcome})")
    if outcome.failures:
        raise Exit(1)
