"""Numba kernels that cost nothing until used, and the threads that run them.

Kernels release the GIL and run on a plain thread pool: Numba's own `parallel=True` does not survive a fork
or concurrent callers. A kernel should call only kernels of its own file, or its cache goes stale.
"""

import math
import os
import threading
import types
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np

from tabwash.core.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

# Loop turns that the interpreter runs in a tenth of a second or so; loading a compiled kernel takes longer.
INTERPRETED_WORK = 200_000

_compiling = threading.RLock()
_blas_limits: list[Any] = []


def _renew_lock() -> None:
    global _compiling
    _compiling = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class Kernel:
    """A function that Numba compiles on its first call. `sized` spares small inputs that cost."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function = function
        self._options = options
        self._forms: dict[bool, Callable[..., Any]] = {}
        self.__doc__ = function.__doc__

    def __call__(self, *arguments: Any) -> Any:
        return self._form(compiled=True)(*arguments)

    def sized(self, work: float) -> Callable[..., Any]:
        """The interpreted function for a job of few loop turns, else the compiled one."""
        return self._form(compiled=work > INTERPRETED_WORK)

    def _form(self, compiled: bool) -> Callable[..., Any]:
        if compiled not in self._forms:
            with _compiling:
                if compiled not in self._forms:
                    self._forms[compiled] = self._build(compiled)
        return self._forms[compiled]

    def _build(self, compiled: bool) -> Callable[..., Any]:
        original: Any = self._function
        scope = dict(original.__globals__)
        for name in original.__code__.co_names:
            if isinstance(callee := scope.get(name), Kernel) and callee is not self:
                scope[name] = callee._form(compiled)
        function = types.FunctionType(original.__code__, scope, None, original.__defaults__)
        if not compiled:
            return function
        import numba

        options = {"nogil": True, "error_model": "numpy", **self._options}
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # No folder is writable, as in a read-only install.
            return numba.njit(**options)(function)


def kernel(function: Callable[..., Any]) -> Kernel:
    return Kernel(function, {})


def kernel_with(**options: Any) -> Callable[[Callable[..., Any]], Kernel]:
    """`kernel` with Numba options. Never put `nnan` among `fastmath`'s flags: it leaks into other code."""
    return lambda function: Kernel(function, options)


# For kernels that allocate nothing, and so need no reference counts, which threads would contend for.
lean_kernel = kernel_with(_nrt=False, no_cfunc_wrapper=True)
# The same for one that only other kernels call.
inlined_kernel = kernel_with(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector store straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + 64, dtype=np.uint8)
    skip = -room.ctypes.data % 64
    return room[skip : skip + size].view(dtype).reshape(shape)


def thread_count(n_jobs: int | None) -> int:
    """scikit-learn's reading of `n_jobs`, except that None means all cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return n_jobs if n_jobs and n_jobs > 0 else max(1, cores + 1 + (n_jobs or -1))


def in_chunks(job: Callable[[int, int], Result], total: int, size: int, n_jobs: int | None) -> list[Result]:
    """Call job(start, stop) over range(total) in chunks of `size`, on threads, and list the results."""
    return on_threads(lambda start: job(start, min(start + size, total)), range(0, total, size), n_jobs)


def on_threads(
    job: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, label: str = ""
) -> list[Result]:
    """The job's result for each item. With a label, progress is shown."""
    places = track(range(len(items)), label) if label else range(len(items))
    threads = min(thread_count(n_jobs), len(items))
    if threads <= 1:
        return [job(items[place]) for place in places]
    # A pool per call, since a shared one would be dead after a fork.
    pool = ThreadPoolExecutor(threads)
    try:
        with _one_blas_thread():
            started = [pool.submit(job, item) for item in items]
            return [started[place].result() for place in places]
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """While our threads fill the cores, BLAS's own would only spin against them.

    The setting is the whole process's, so the first caller makes it and the last takes it back.
    """
    with _compiling:
        _blas_limits.append(_blas_limits[0] if _blas_limits else _blas().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _compiling:
            limit = _blas_limits.pop()
            if not _blas_limits:
                limit.restore_original_limits()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
