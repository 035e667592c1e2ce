"""The index on disk: one SQLite file of values under keys. docs/search.md describes the format."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from earmark.errors import EarmarkError, InputError
from earmark.features import cache
from earmark.support.files import PathLike, check_output

FORMAT_VERSION = 1
"""Raised whenever a stored value would change, for no cell may be compared with one that was made in another way."""
_APPLICATION_ID = int.from_bytes(b"EarI")
_NAME = "earmark-index-{}.db"
_WAIT_S = 120


def key_of(*facts: object) -> bytes:
    """Return the key for some facts."""
    return hashlib.sha256(ascii(facts).encode()).digest()[:16]


def cache_info() -> dict[str, str | int]:
    """Describe the cache folder.

    Returns
    -------
    dict
        The `folder`; the `entries`, `bytes` and `limit_bytes` of the features that training keeps; and the
        `index_bytes` of the search index, which has no limit.

    Examples
    --------
    >>> cache_info()["index_bytes"]
    0
    """
    return cache.cache_info() | {"index_bytes": sum(path.stat().st_size for path in _cached_indexes())}


def clear_cache() -> None:
    """Delete the cached features and the search index, and nothing else. They are made again when they are needed.

    Examples
    --------
    >>> clear_cache()
    >>> cache_info()["bytes"], cache_info()["index_bytes"]
    (0, 0)
    """
    cache.clear_cache()
    for path in _cached_indexes():
        path.unlink(missing_ok=True)


def _cached_indexes() -> list[Path]:
    """Return the index files of every version, and what SQLite keeps beside them after a kill."""
    return sorted(cache.cache_folder().glob(_NAME.format("[0-9]*") + "*"))


class Store:
    """An index file in `folder`, by default the cache. It is open only during a call, so any process may share it."""

    def __init__(self, folder: PathLike | None) -> None:
        self.path = Path(folder or cache.cache_folder()).absolute() / _NAME.format(FORMAT_VERSION)

    def get(self, keys: Iterable[bytes]) -> list[bytes | None]:
        """Return the value under each key, or None."""
        return self._select("value", keys)

    def has(self, keys: Iterable[bytes]) -> list[bool]:
        """Say which keys are there, without reading their values."""
        return [found is not None for found in self._select("key", keys)]

    def put(self, entries: Iterable[tuple[bytes, bytes]]) -> None:
        """Store values; once this returns, they survive a kill."""
        if not self.path.exists():
            check_output(self.path)
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._open() as database:
            database.executescript(
                f"PRAGMA page_size = 8192; BEGIN IMMEDIATE; PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION};"
                "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB)"
            )
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries)
            database.execute("COMMIT")

    def _select(self, column: str, keys: Iterable[bytes]) -> list[bytes | None]:
        if self.path.is_file():
            with self._open() as database:
                database.execute("BEGIN")
                if database.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID:
                    query = f"SELECT {column} FROM entries WHERE key = ?"
                    return [(database.execute(query, [key]).fetchone() or [None])[0] for key in keys]
        return [None for _ in keys]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_S, isolation_level=None)) as database:
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}:
                raise InputError(f"{self.path}: the index is damaged; delete it, and it will be made again") from None
            raise EarmarkError(f"{self.path}: cannot use the index ({error}); choose a place with --index") from None
