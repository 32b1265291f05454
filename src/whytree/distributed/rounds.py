"""One round: a result from every partition, summed in a tree, so that the client receives only the sum."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import dask
from dask.delayed import Delayed
from dask.sizeof import sizeof
from distributed import futures_of

FAN_IN = 4  # a worker holds this many results while it adds them

log = logging.getLogger("whytree.distributed")


def task(work: Callable[..., Any], *arguments: Any) -> Delayed:
    return dask.delayed(work, pure=False)(*arguments)


def shared(value: Any) -> Delayed:
    """What many tasks need, sent once. Unlike scattered data it is part of the graph, and outlives any worker."""
    return dask.delayed(value, pure=False, traverse=False)


def keep(tasks: Sequence[Delayed]) -> list[Delayed]:
    """Start tasks whose results stay on the workers for as long as the client refers to them."""
    return list(dask.persist(*tasks, optimize_graph=False))


def add_up(what: str, parts: Sequence[Delayed], add: Callable[..., Any], near: Sequence[Delayed] = ()) -> Any:
    """The sum of the parts. `add` takes several, and gives one of the same kind.

    Without `near` the order of adding is fixed. With it, each part is computed where its item of `near` is kept, and
    every worker adds its own parts first: then one sum leaves each worker, however many partitions it has.
    """
    if near:
        by_worker = defaultdict(list)
        for part, worker in zip(parts, _holders(near), strict=True):
            by_worker[worker].append(part)
        parts = [_tree(some, add) for some in by_worker.values()]
    total = _tree(parts, add).compute(optimize_graph=False)
    n_bytes = sizeof(total)
    log.debug("A round for %s brought the client %d bytes.", what, n_bytes, extra={"round": what, "bytes": n_bytes})
    return total


def _tree(parts: Sequence[Delayed], add: Callable[..., Any]) -> Delayed:
    while len(parts) > 1:
        lots = [parts[first : first + FAN_IN] for first in range(0, len(parts), FAN_IN)]
        parts = [task(add, *lot) if len(lot) > 1 else lot[0] for lot in lots]
    return parts[0]


def _holders(kept: Sequence[Delayed]) -> list[str | None]:
    """None for an item that is being computed again, and for all if Dask runs without a cluster."""
    futures = futures_of(list(kept))
    holders = futures[0].client.who_has(futures) if futures else {}
    return [min(holders.get(item.key, ()), default=None) for item in kept]
