"""Writing tables whose text stays text in a spreadsheet."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from earmark.errors import InputError
from earmark.support.files import PathLike, written_whole

# A cell that already looks escaped is escaped again, so that reading can always take one apostrophe off.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_RISK = re.compile(r"[\r;\t](?:(?<=\r)|'*\s*[=+\-@])")
_SPECIAL = re.compile(r'[\t\r\n"]')
_ESCAPED = re.compile(r"'+\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?")
# Tools that read tab-separated tables know no escapes, and AudioSet's file names may well begin with a hyphen.
_PLAIN_NAME = re.compile(r"[+\-@][\w.\-/ ]*")


def escaped(cell: object, delimiter: str) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    Examples
    --------
    >>> escaped("=1+1", ","), escaped("-3.5", ","), escaped("dog", ",")
    ("'=1+1", '-3.5', 'dog')
    """
    if not isinstance(cell, str) or not _FORMULA.match(cell) or _NUMBER.fullmatch(cell):
        return cell
    return cell if delimiter == "\t" and _PLAIN_NAME.fullmatch(cell) else f"'{cell}"


def unescaped(cell: str) -> str:
    """Undo `escaped`."""
    return cell[1:] if _ESCAPED.match(cell) else cell


def tabbed_line(cells: Iterable[object]) -> str:
    """Join cells for a program that knows no quoting, and so allows no tab or line break in a cell."""
    texts = [*map(str, cells)]
    if _SPECIAL.search("".join(texts)) is None:
        return "\t".join(texts) + "\n"
    texts = [re.sub(r"[\t\r\n]", " ", text) for text in texts]
    # Reading takes a spreadsheet's quotation marks off, so text that has its own needs another pair.
    quote = '"'
    cells = (quote + text.replace(quote, 2 * quote) + quote if re.fullmatch('".*"', text) else text for text in texts)
    return "\t".join(cells) + "\n"


@contextmanager
def text_output(path: PathLike | None) -> Iterator[TextIO]:
    """Yield a UTF-8 file that appears whole or not at all, or standard output for None."""
    if path is None:
        yield sys.stdout
        return
    with written_whole(path) as draft, draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        yield file


def row_writer(file: TextIO, delimiter: str) -> Callable[[Iterable[object]], object]:
    """Return the function that writes one row."""
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    # Where decimals have commas, a spreadsheet splits cells at semicolons unless they are quoted.
    careful = csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)

    def write(row: Iterable[object]) -> object:
        cells = list(row)
        if not _RISK.search("\t" + "\t".join(map(str, cells))):
            return writer.writerow(cells)
        cells = [escaped(cell, delimiter) for cell in cells]
        splits = any(isinstance(cell, str) and re.search(r"\r|[;\t]\s*[=+\-@]", cell) for cell in cells)
        return (careful if splits else writer).writerow(cells)

    return write


def check_table_name(path: Path) -> None:
    """Refuse a name that promises a folder, a workbook or anything else that a table of text is not."""
    if path.suffix.lower() not in {".csv", ".tsv", ".txt"}:
        raise InputError(f"{path}: a table is written here, so end its name with .csv or .tsv")


def write_table(path: PathLike | None, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write rows as they come, to a file that appears whole or not at all.

    Parameters
    ----------
    path : path or None
        A name that ends in .tsv or .txt gives tabs and any other gives commas. None is standard output, with commas.
    header, rows
        Text that a spreadsheet would run as a formula gains an apostrophe, which earmark's readers take off again.
    """
    tabbed = path is not None and Path(path).suffix.lower() in {".tsv", ".txt"}
    with text_output(path) as file:
        write = row_writer(file, "\t" if tabbed else ",")
        write(header)
        for row in rows:
            write(row)
