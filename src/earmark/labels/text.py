"""Label files as text, and the numbers in them."""

import io
import locale
import math
import re
import unicodedata
from itertools import islice
from pathlib import Path

from earmark.errors import InputError, LabelError

MAX_FILE_BYTES = 500_000_000
"""The largest label file that is read: some four million events with their clock times."""

# Among every code page that there has been, a few words would too often be taken for a rare one. A name or two fit
# several even of these, so the commoner count for more: most of all the one that Excel saves in on this computer.
_OWN_CODE_PAGE = locale.getencoding() if locale.getencoding().startswith(("cp125", "cp874")) else "cp1252"
_ODDS = {"cp1250": 1.5, "mac-roman": 2.5, _OWN_CODE_PAGE: 6}
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *(*_ODDS, *(f"cp{page}" for page in range(1251, 1257)), "cp932", "cp949", "big5", "gb18030"),
)
_SAMPLE_LINES = 5000

_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_CLOCK = re.compile(r"(?:(\d{1,6}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d(?:\.\d*)?)", re.ASCII)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
TWO_READINGS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""A number whose one mark could be a decimal mark or could group thousands."""


class NotLabelsError(LabelError):
    """A file that holds no labels at all, such as a README, as opposed to labels with a fault."""


def fault(path: Path, line: int | None, cause: str, kind: type[LabelError] = LabelError) -> LabelError:
    """Return the error for one line of a label file."""
    return kind(f"{path}: {cause}" if not line else f"{path}, line {line}: {cause}")


def quoted(text: str, longest: int = 60) -> str:
    """Return a user's text short enough, and on one line, for a message."""
    return repr(text if len(text) <= longest else text[: longest - 3] + "...")


def read_bytes(path: Path) -> bytes:
    """Return a label file's contents, unless it is too large."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_FILE_BYTES
            data = b"" if too_large else file.read(path.stat().st_size or MAX_FILE_BYTES + 1)  # A pipe has no size.
    except OSError as error:
        raise fault(path, None, f"cannot be read: {error.strerror}") from error
    if too_large or len(data) > MAX_FILE_BYTES:
        raise fault(path, None, f"is past the limit of {MAX_FILE_BYTES // 10**6} MB for a label file; split it")
    return data


def decoded(path: Path, encoding: str | None = None) -> tuple[str, str | None]:
    """Return a file's text, with line feeds for line endings, and its code page if that had to be guessed.

    `encoding` is for text that is not Unicode.
    """
    import chardet

    data = read_bytes(path).removesuffix(b"\x1a")
    sample = _sample(data)
    ranked = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    found = max(ranked, key=lambda each: each["confidence"] * _ODDS.get(str(each["encoding"]), 1))["encoding"]
    # One command may read a user's code page and earmark's own UTF-8.
    is_unicode = "utf" in str(found).lower()
    name = found if is_unicode else encoding or found
    try:
        text = io.TextIOWrapper(io.BytesIO(data), name).read().replace("\ufeff", "") if name else "\0"
    except LookupError:
        raise InputError(f"--encoding takes a name such as cp1250, mac-roman or utf-8, not {encoding!r}") from None
    except UnicodeError:
        mend = "save it again as UTF-8" if is_unicode else "state its code page with --encoding"
        raise fault(path, None, f"is not text in {name}; {mend}", NotLabelsError) from None
    if "\0" in text:
        raise NotLabelsError(f"{path}: is not a text file; save labels as CSV or text in UTF-8")
    return text, None if encoding or is_unicode else name


def _sample(data: bytes) -> bytes:
    """Return each cell that is not ASCII once: headers, numbers and repeats would drown the few words that tell."""
    if b"\0" in data:  # UTF-16 cannot be cut at single bytes.
        return data
    lines = islice((line for line in io.BytesIO(data) if not line.isascii()), _SAMPLE_LINES)
    cells = dict.fromkeys(re.split(rb'[\t\r\n,;"]', b"".join(lines)))
    words = b" ".join(cell for cell in cells if not cell.isascii())
    return words and words + b"0"  # A last accented letter would pass for UTF-8 that was cut short.


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the text of a file as Windows, a Mac or a spreadsheet saved it."""
    return decoded(path, encoding)[0]


def to_number(text: str) -> float | None:
    """Return the value of a number or of a time written as h:mm:ss or m:ss, or None if it is neither.

    Examples
    --------
    >>> [to_number(text) for text in ("1,5", "1:02:03.5", "2.5 s", "1,234.5", "NA")]
    [1.5, 3723.5, 2.5, 1234.5, None]
    """
    if len(text) <= 64 and text.isascii() and text.replace(".", "", 1).isdigit():
        return float(text)
    text = unicodedata.normalize("NFKC", text).strip().removesuffix("s").strip()
    if len(text) > 64:
        return None
    if (grouped := _THOUSANDS.fullmatch(text)) and not TWO_READINGS.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if clock := _CLOCK.fullmatch(text):
        return round(int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3]), 9)
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def number_text(value: float | None) -> str:
    """Return a number to nine decimal places, without needless zeros or an exponent.

    Examples
    --------
    >>> number_text(0.1 + 0.2), number_text(2), number_text(1e-6), number_text(None)
    ('0.3', '2.0', '0.000001', '')
    """
    if value is None:
        return ""
    text = f"{value:.9f}".rstrip("0")
    return text + "0" if text.endswith(".") else text
