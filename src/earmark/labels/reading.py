"""Reading one label file of any format."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from earmark.errors import InputError, LabelError
from earmark.labels.columns import column_key
from earmark.labels.dcase import events_of, is_timed
from earmark.labels.events import Events
from earmark.labels.formats import birdnet, das, elan, few_shot, kaleidoscope, label_studio, praat, sonic_visualiser
from earmark.labels.formats.audacity import is_track, track_table
from earmark.labels.formats.excel import workbook_text
from earmark.labels.formats.jams import read_jams
from earmark.labels.formats.raven import is_selection_table, read_selections
from earmark.labels.lines import find_table
from earmark.labels.names import WORKBOOKS
from earmark.labels.provenance import Records
from earmark.labels.tables import Table
from earmark.labels.text import NotLabelsError, decoded, quoted
from earmark.support.console import listed, notice

# Each gives a table of its own format in earmark's terms, and None for any other.
_TEXT_FORMATS = [label_studio.from_text, praat.from_text, find_table, sonic_visualiser.from_lines, elan.from_lines]
_TABLE_FORMATS = [module.from_table for module in (label_studio, kaleidoscope, das, elan, sonic_visualiser, few_shot)]


@dataclass
class Reader:
    """Reads label files under the user's options, and knows afterwards whether those had any effect.

    Attributes
    ----------
    with_column, without_column
        The files that have the label column, and the refusal for each table that does not.
    """

    label_column: str | None = None
    encoding: str | None = None
    with_column: set[Path] = field(default_factory=set)
    without_column: dict[Path, LabelError] = field(default_factory=dict)
    code_pages: dict[Path, str | None] = field(default_factory=dict)
    records: Records = field(default_factory=Records)

    def read(self, path: Path, *, unasked: bool = False) -> Events:
        """Return a file's rows, with its labels spelt as they are there.

        A file without a header that is read `unasked` must plainly be labels, and not a recorder's log.
        """
        if path.suffix.lower() in WORKBOOKS:
            events = self._read_text(path, workbook_text(path, self.label_column), unasked)
        else:
            text, code_page = decoded(path, self.encoding)
            events = self._read_text(path, text, unasked)
            self.code_pages[path] = code_page
        return self.records.add_facts(events, path, self.encoding)

    def _read_text(self, path: Path, text: str, unasked: bool) -> Events:
        if path.suffix.lower() == ".jams" or re.match(r"\s*{", text):
            return read_jams(path, text)
        for from_text in _TEXT_FORMATS:
            if table := from_text(path, text, self.label_column):
                return self.events_of(table)
        if path.suffix.lower() == ".json" or (unasked and not is_track(path, text)):
            raise NotLabelsError(f"{path}: holds no labels")
        return events_of(birdnet.tidied(track_table(path, text)))

    def events_of(self, table: Table) -> Events:
        """Return a table's rows."""
        table = next(filter(None, (from_table(table) for from_table in _TABLE_FORMATS)), table)
        if self.label_column is not None and column_key(self.label_column) in table.keys:
            self.with_column.add(table.path)
        elif self.label_column is not None:
            self.without_column[table.path] = table.lacks(f"the label column {quoted(self.label_column)}")
            if not table.has("label") and table.has("onset"):
                raise self.without_column[table.path]
        table = birdnet.tidied(table)
        return read_selections(table) if is_selection_table(table) else events_of(table)

    def finish(self, where: object) -> None:
        """Refuse an option that had no effect, and name the code pages that had to be guessed."""
        if self.label_column is not None and not self.with_column:
            unused = InputError(f"{where}: --label-column has no effect, as no table has {quoted(self.label_column)}")
            raise next(iter(self.without_column.values()), unused)
        if self.encoding is not None and not self.code_pages:
            raise InputError(f"{where}: --encoding has no effect, as no labels were read from text")
        for name in sorted({*filter(None, self.code_pages.values())}):
            files = listed([str(path) for path, own in self.code_pages.items() if own == name], 3)
            notice(f"{files}: not Unicode, so read as {name}; if letters look wrong, give --encoding, such as cp1252")


def is_plain(table: Table) -> bool:
    """Say whether a table is of no program's own format, and has nothing to check across its rows."""
    special = is_selection_table(table) or table.has("fold") or table.has("group")
    return is_timed(table) and not special and not any(from_table(table) for from_table in _TABLE_FORMATS)
