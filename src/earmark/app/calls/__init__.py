"""What the page can ask for. Each call takes the session and JSON values, and returns JSON values or an `Array`."""

from collections.abc import Callable
from typing import Any

from earmark.app.calls import card, clips, labels, results, settings, sound, status, tasks
from earmark.app.calls.sound import Array

__all__ = ["CALLS", "Array"]

CALLS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(status.state, status.validation, status.agreement, results.make_result, results.result),
        *(settings.configure, settings.configure_card, settings.calibrate),
        *(card.sites, card.recordings, card.recording, card.read_card, card.find_card),
        *(sound.picture, sound.sound, sound.events, sound.highest),
        *(labels.change, labels.undo, labels.verdicts, labels.rename_class, labels.delete_class, labels.bring_labels),
        *(clips.labelled, clips.search, clips.groups, clips.queue, clips.precision, clips.set_threshold),
        *(tasks.index, tasks.explore, tasks.train, tasks.detect, tasks.bring_detections, tasks.bring_model),
        *(tasks.cancel, tasks.dismiss),
    )
}
