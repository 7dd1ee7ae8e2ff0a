"""Calls a function for the coming steps while the caller works on the current one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_all_start_methods, get_context
from typing import Any

_inherited: list[Callable[[int], Any]] = []


def made_ahead(
    make: Callable[[int], Any], steps: Iterable[int], workers: int, forked: bool
) -> Iterator[Any]:
    """`map(make, steps)` on threads or, where `make` is mostly Python, on `forked` processes."""
    if not workers:
        yield from map(make, steps)
        return
    pool: Executor
    if forked and "fork" in get_all_start_methods():
        # Forking hands `make` over unpickled, so its gigabytes of faces are shared.
        pool = ProcessPoolExecutor(workers, get_context("fork"), _inherit, (make,))
        make = _call_inherited
    else:
        pool = ThreadPoolExecutor(workers)
    with pool:
        ahead: deque[Future[Any]] = deque()
        for step in steps:
            ahead.append(pool.submit(make, step))
            if len(ahead) > workers:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def _inherit(make: Callable[[int], Any]) -> None:
    _inherited.append(make)


def _call_inherited(step: int) -> Any:
    return _inherited[0](step)
