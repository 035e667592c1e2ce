"""Imports of the optional libraries."""

from collections.abc import Iterator
from contextlib import contextmanager

from earmark.errors import MissingExtraError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into one line that names the install command."""
    try:
        yield
    except MissingExtraError:
        raise
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name or 'a library that is missing'}; "
            f'in the earmark source folder, run: pip install ".[{extra}]"'
        ) from error
