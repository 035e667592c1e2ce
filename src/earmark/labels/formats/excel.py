"""Excel and OpenDocument workbooks, whose one sheet of labels is then read like any table."""

import csv
import io
import zipfile
from datetime import time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.labels.formats.audacity import is_track
from earmark.labels.lines import table_parts
from earmark.labels.text import MAX_FILE_BYTES, NotLabelsError, fault, number_text, quoted, read_bytes
from earmark.support.console import listed, one_line

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook


def workbook_text(path: Path, label_column: str | None) -> str:
    """Return the sheet that holds the labels as tab-separated text, whose lines are its rows."""
    from python_calamine import CalamineError, CalamineWorkbook

    data = io.BytesIO(read_bytes(path))
    try:
        if zipfile.is_zipfile(data) and sum(each.file_size for each in zipfile.ZipFile(data).filelist) > MAX_FILE_BYTES:
            raise fault(path, None, f"is past the limit of {MAX_FILE_BYTES // 10**6} MB, unpacked, for a label file")
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        sheets = {name: _cells(book, name, merged=path.suffix.lower() != ".ods") for name in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise fault(path, None, f"is not a workbook that can be opened ({one_line(error)})", NotLabelsError) from None
    texts = {}
    for name, rows in sheets.items():
        csv.writer(file := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(
            map(_text, row) for row in rows
        )
        texts[name] = file.getvalue().replace("\r", "")
    headed = [name for name, text in texts.items() if _has_labels(path, text, label_column)]
    found = headed or [name for name, text in texts.items() if is_track(path, text)]
    if len(found) > 1:
        raise fault(path, None, f"the sheets {listed([*map(quoted, found)])} all hold labels; put them on one")
    if not found:
        raise fault(path, None, "no sheet has a header such as: filename, onset, offset, label", NotLabelsError)
    return texts[found[0]]


def _cells(book: "CalamineWorkbook", name: str, *, merged: bool) -> list[list[Any]]:
    """Return a sheet's rows. A cell that is `merged` with those below it, as a file's name often is, fills them."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=merged)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merged else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _has_labels(path: Path, text: str, label_column: str | None) -> bool:
    table = next(table_parts(path, text, label_column) or iter([]), None)
    return table is not None and (table.has("label") or table.has("offset"))


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return number_text(cell).removesuffix(".0")
    if isinstance(cell, timedelta):
        return f"{cell // timedelta(hours=1)}:{cell.seconds // 60 % 60:02}:{cell.total_seconds() % 60:09.6f}"
    return cell.isoformat() if isinstance(cell, time) else str(cell)
