"""One round: a result from every partition, summed in a tree, so that the client receives only the sum."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
from dask.delayed import Delayed
from dask.sizeof import sizeof
from distributed import futures_of

FAN_IN = 4  # a worker holds this many results while it adds them
LOT = 8  # and this many blocks during a task; the others may be on its disk

log = logging.getLogger("whytree.distributed")


def task(work: Callable[..., Any], *arguments: Any) -> Delayed:
    return dask.delayed(work, pure=False)(*arguments)


def shared(value: Any) -> Delayed:
    """What many tasks need, sent once. Unlike scattered data it is part of the graph, and outlives any worker."""
    return dask.delayed(value, pure=False, traverse=False)


def keep(tasks: Sequence[Delayed]) -> list[Delayed]:
    """Start tasks whose results stay on the workers for as long as the client refers to them."""
    return list(dask.persist(*tasks, optimize_graph=False))


@dataclass(frozen=True, eq=False)
class Lots:
    """The blocks, in *lots* that one worker keeps. A task costs a millisecond or more, so each takes a whole lot."""

    blocks: list[list[Delayed]]
    workers: list[str | None]  # None if a block is being computed again, or Dask runs without a cluster

    @classmethod
    def of(cls, blocks: Sequence[Delayed]) -> "Lots":
        """Every thread gets a lot, if there are blocks enough."""
        futures, by_worker = futures_of(list(blocks)), defaultdict(list)
        holders, n_threads = (futures[0].client.who_has(futures), futures[0].client.nthreads()) if futures else ({}, {})
        for block in blocks:
            by_worker[min(holders.get(block.key, ()), default=None)].append(block)
        lots, workers = [], []
        for worker, own in by_worker.items():
            n_lots = min(max(-(-len(own) // LOT), n_threads.get(worker, 1)), len(own))
            lots += [own[first::n_lots] for first in range(n_lots)]
            workers += [worker] * n_lots
        return cls(lots, workers)

    def add_up(self, what: str, parts: Sequence[Delayed], add: Callable[..., Any]) -> Any:
        """Of a part for each lot. Every worker adds its own first, so one sum leaves it."""
        by_worker = defaultdict(list)
        for part, worker in zip(parts, self.workers, strict=True):
            by_worker[worker].append(part)
        return add_up(what, [_tree(own, add) for own in by_worker.values()], add)

    def add_lists(self, what: str, lists: Sequence[Delayed], add: Callable[..., Any]) -> Any:
        """The same for what `for_each` gives."""
        return self.add_up(what, [task(partial(_add_list, add), each) for each in lists], add)


def _add_list(add: Callable[..., Any], parts: list[Any]) -> Any:
    return add(*parts)


def for_each(work: Callable[..., Any], kept: Sequence[Sequence[Any]], *sent: Any) -> list[Delayed]:
    """For each lot, the list of `work(*items, *sent)` for its blocks. Each of `kept` has the items, lot by lot."""
    return [task(partial(_for_each, work, len(sent)), *sent, *lists) for lists in zip(*kept, strict=True)]


def _for_each(work: Callable[..., Any], n_sent: int, *arguments: Any) -> list[Any]:
    return [work(*items, *arguments[:n_sent]) for items in zip(*arguments[n_sent:], strict=True)]


def add_up(what: str, parts: Sequence[Delayed], add: Callable[..., Any]) -> Any:
    """The sum of the parts, in a fixed order. `add` takes several, and gives one of the same kind."""
    total = _tree(parts, add).compute(optimize_graph=False)
    n_bytes = sizeof(total)
    log.debug("A round for %s brought the client %d bytes.", what, n_bytes, extra={"round": what, "bytes": n_bytes})
    return total


def _tree(parts: Sequence[Delayed], add: Callable[..., Any]) -> Delayed:
    while len(parts) > 1:
        lots = [parts[first : first + FAN_IN] for first in range(0, len(parts), FAN_IN)]
        parts = [task(add, *lot) if len(lot) > 1 else lot[0] for lot in lots]
    return parts[0]
