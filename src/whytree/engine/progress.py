"""Telling whoever waits how a long fit is going."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """Sent after each level of a tree. How many levels there will be is not known."""

    depth: int
    n_nodes: int
    settled: float  # the part of the training weight that has reached a leaf


_listener: ContextVar[Callable[[Progress], None] | None] = ContextVar("progress", default=None)


@contextmanager
def reporting(listener: Callable[[Progress], None]) -> Iterator[None]:
    """Send `listener` the progress of the fits made within the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def current_listener() -> Callable[[Progress], None] | None:
    return _listener.get()
