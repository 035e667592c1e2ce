"""Label files to events and back."""

from earmark.labels.events import BACKGROUND, IGNORE, Event, Events

__all__ = ["BACKGROUND", "IGNORE", "Event", "Events"]
