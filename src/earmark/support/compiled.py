"""The one way that hot loops are compiled."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a serial function on first use, and keep the machine code on disk where a folder is writable.

    Kernels release the GIL and are run in parallel from outside: Numba's own threads do not survive a fork.
    """
    return cast(Function, _Kernel(function))


def inlined(function: Function) -> Function:
    """Compile a kernel that is copied into each call, so that constants unroll its loops. Only kernels may call it."""
    return cast(Function, _Kernel(function, forceinline=True, no_cpython_wrapper=True))


class _Kernel:
    """Stands in for a compiled function, so that a process which calls none is spared the import of Numba."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(self, function)
        self._function, self._options = function, options

    def __call__(self, *arguments: Any) -> Any:
        return self._compiled(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """What Numba takes this for, when another kernel calls it."""
        return self._compiled._numba_type_

    @cached_property
    def _compiled(self) -> Any:
        from earmark.support.jit import compiled

        return compiled(self._function, **self._options)
