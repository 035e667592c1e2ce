"""The library's messages as the page shows them: short names for files, and no option that only a command takes."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from earmark.app.project import Project

_OPTION = re.compile(r"(?<!\S)--([a-z][a-z-]*)(?![\w.-])")
_NAMES = {
    "by": "measuring by",
    "calibration": "the calibration",
    "clock": "the recorders' clock",
    "confirmed": "“Confirmed only”",
    "encoding": "the encoding",
    "label-column": "the column of labels",
    "name-time": "the pattern",
    "periods": "the list of periods",
    "timezone": "the time zone",
}
_ADVICE = {
    "channel": "choose a channel in the card's settings",
    "clock": "say in the card's settings what the recorders' clocks were set to",
    "encoding": "to read it another way, bring it in again and choose its encoding",
    "full-scale": "calibrate every site",
    "label-column": "give the column of labels as you bring it in",
    "name-time": "if the names hold a date, give its pattern in the card's settings",
    "timezone": "give your time zone in the card's settings",
}


def worded(message: str, project: Project) -> str:
    """Return a message for the page. Advice to use an option becomes the page's own advice, or else is left out.

    Examples
    --------
    >>> from pathlib import Path
    >>> from earmark.app.project import ProjectSettings
    >>> project = Project(Path("survey"), ProjectSettings("card"))
    >>> worded("card/a.wav: states no start; try --name-time; or give --audio", project)
    "a.wav: states no start; if the names hold a date, give its pattern in the card's settings"
    """
    upload = re.escape(str(project.imports)) + r"[/\\][0-9a-f]{8}"
    folders = "|".join([upload, re.escape(str(project.folder)), re.escape(str(project.audio))])
    message = re.sub(upload, "Those files", re.sub(rf"(?<!\S)(?:{folders})[/\\]", "", message))
    cause, *mends = re.sub("^failed: ", "Left out ", message).split("; ")
    advice = (_ADVICE.get(option[1]) if (option := _OPTION.search(mend)) else mend for mend in mends)
    cause = _OPTION.sub(lambda option: _NAMES.get(option[1], option[1].replace("-", " ")), cause)
    return "; ".join([cause, *filter(None, advice)])


def review_advice(advice: str) -> str:
    """Return advice on a class's precision in the words of the review screen.

    Examples
    --------
    >>> review_advice("Too few verdicts: check about 9 more, sampled by score.")
    'Too few answers: check about 9 more, under “Across scores”.'
    """
    return advice.replace("verdicts", "answers").replace("sampled by score", "under “Across scores”")


@contextmanager
def notices(project: Project) -> Iterator[list[str]]:
    """Collect what the library has to say on this thread."""
    heard, thread, logger = list[str](), threading.get_ident(), logging.getLogger("earmark")

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                heard.append(worded(record.getMessage(), project))

    logger.addHandler(collector := Collector())
    try:
        yield heard
    finally:
        logger.removeHandler(collector)
