"""The one way that hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load machine code without first importing the whole compiler, which is a third of a worker's start."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile a serial function on first use, and keep the machine code on disk where a folder is writable.

    Kernels release the GIL and are run in parallel from outside: Numba's own threads do not survive a fork.
    """
    return _compiled(function)


def inlined(function: Function) -> Function:
    """Compile a kernel that is copied into each call, so that constants unroll its loops. Only kernels may call it."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True)


def _compiled(function: Function, **options: bool) -> Function:
    compiled = numba.njit(**_OPTIONS, no_cfunc_wrapper=True, **options)(function)
    # Numba would compile it again for each constant that another kernel passes, which LLVM folds anyway.
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, named: template([*map(numba.types.unliteral, args)], named)
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return cast(Function, compiled)
