"""Long work: a block at a time, on several cores, with progress on a terminal."""

import ctypes
import functools
import os
import platform
import sys
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Other = TypeVar("Other")

THREADS = min(os.cpu_count() or 1, 8)
_ITEMS_AHEAD = 2 * THREADS

_locks: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_lock_of_locks = threading.Lock()
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def in_threads(
    function: Callable[[Item], Outcome], items: Iterable[Item], most: int | None = None
) -> Iterator[Outcome]:
    """Like `Executor.map`, but holding only a few items at once.

    Give the `most` that may run at once for a few large tasks. Those are all handed out at the
    start, so that a slow one leaves no core idle.
    """
    pool = ThreadPoolExecutor(min(most or THREADS, THREADS))
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, _unless_abandoned, function, item))
            if most is None and len(pending) > _ITEMS_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def side_by_side(
    first: Callable[[], Outcome], second: Callable[[], Other]
) -> tuple[Outcome, Other]:
    """Two long jobs, so that each fills the cores that the other leaves idle.

    If the first fails or is interrupted, the second stops at the next item of its `in_threads`.
    """
    if THREADS == 1:
        return first(), second()
    abandoned, context = threading.Event(), copy_context()
    context.run(_abandoned.set, abandoned)
    with ThreadPoolExecutor(1) as pool:
        later = pool.submit(context.run, second)
        try:
            return first(), later.result()
        finally:
            abandoned.set()


def _unless_abandoned(function: Callable[[Item], Outcome], item: Item) -> Outcome:
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise CancelledError
    return function(item)


def return_freed_memory() -> None:
    """glibc keeps the space of freed blocks, which the largest arrays cannot use."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def once(kept: dict[Any, Any], key: Hashable, compute: Callable[[], Outcome]) -> Outcome:
    """`kept[key]`, which the first thread to ask computes while any others wait for it."""
    with _lock_of_locks:
        lock = _locks.setdefault((id(kept), key), threading.RLock())
    with lock:
        return kept[key] if key in kept else kept.setdefault(key, compute())


class cached_property(functools.cached_property[Outcome]):
    """For objects that threads use. In Python 3.11 the usual one lets one instance work at a time,
    and in later versions two threads do the same work.
    """

    if not TYPE_CHECKING:  # which keeps the type of the value

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return once(vars(instance), self.attrname, lambda: self.func(instance))


@contextmanager
def importing(module: str) -> Iterator[None]:
    """Import a slow module on a thread while the body runs, and wait for it at the end.

    Two threads that import one package can deadlock, so the body must need nothing of it.
    """
    import pandas  # noqa: F401  # Arrow imports it unasked, and so may the module

    with ThreadPoolExecutor(1) as pool:
        pool.submit(import_module, module)  # if it fails, it does so again where it is used
        yield


@contextmanager
def progress(task: str, total: int | None, unit: str) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount, note="")`, which moves a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda amount, note="": None
        return
    from tqdm import tqdm

    scaled = total is None or total > 1000
    with tqdm(desc=task, total=total, unit=unit, unit_scale=scaled, delay=0.5, leave=False) as bar:

        def advance(amount: int, note: str = "") -> None:
            bar.set_postfix_str(note, refresh=False)
            bar.update(amount)

        yield advance
