"""Numba, as kernels need it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Sums may be reordered and fused, so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load machine code without first importing the whole compiler, which is a third of a worker's start."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compiled(function: Callable[..., Any], **options: bool) -> Any:
    """Return the function that compiles on its first call, or loads what an earlier process compiled."""
    dispatcher = numba.njit(**_OPTIONS, no_cfunc_wrapper=True, **options)(function)
    # Numba would compile it again for each constant that another kernel passes, which LLVM folds anyway.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, named: template([*map(numba.types.unliteral, args)], named)
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return dispatcher
