"""What the kernel of `depth_first` reads, works in and writes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whytree._base.dtypes import Flags, Floats, Integers, Positions
from whytree.data.table import Cells
from whytree.engine.coding import CodedColumns, Codes
from whytree.engine.count_scan import Histograms
from whytree.engine.count_table import RowArrays
from whytree.engine.rank_scan import RankRoom
from whytree.engine.scan import ScanRoom
from whytree.engine.scoring import SubsetRoom
from whytree.tree.routing import (
    RouteArrays,
)

# The columns of a task, and of the stack. NODE is a place in the `ChildArrays`, or -1 - the number in the tree.
NODE, START, END, DEPTH, N_COLUMNS, IS_COUNTED, IS_IN_LANES = range(7)
N_SEARCHED, N_CHILDREN, N_KEYS, N_WAITING, N_ROWS, DEEPEST = range(6)  # what `Growth.counts` counts


class TrainingArrays(NamedTuple):
    """The rows and entries are rearranged in place, each node's within its own positions."""

    table: Cells
    coded: CodedColumns
    entries: Integers
    halves: NDArray[np.uint32]  # see `partition.split_entries`
    runs: Integers
    n_levels: Integers
    is_nominal: Flags
    rows: RowArrays
    subtracts: bool


class Limits(NamedTuple):
    max_depth: int
    split_rows: int
    split_weight: float
    min_gain: float


class Searched(NamedTuple):
    """The nodes that have been searched, in that order, with the arrays of their `Choice`."""

    nodes: Integers
    stop: Integers
    gain: Floats
    columns: Integers
    scores: Floats
    missing_weight: Floats
    routes: RouteArrays
    notes: Floats


class ChildArrays(NamedTuple):
    """Two for each split. The last place is for a task's own node."""

    n_rows: Integers
    weight: Floats
    sums: Floats
    mean: Floats
    stop: Integers


class Growth(NamedTuple):
    counts: Integers
    stack: Integers
    varying: Integers  # layers × columns
    searched: Searched
    children: ChildArrays
    most_keys: int  # of a split


class Room(NamedTuple):
    histograms: Histograms
    ranks: RankRoom
    scan: ScanRoom
    subsets: SubsetRoom
    cell_rows: Integers  # one column's count table, for a search of subsets
    cell_sums: Floats
    ordered: Codes  # its codes, in the order of their means
    sides: Integers  # beside `histograms.listed`
    side_of_code: Positions
    slots: Integers
    # Of a sorted column, the entry below its cut and the side of its missing values. Of a nominal one, how many codes.
    found: Integers
    moves: Positions  # these and the rest have a place for each row of the node
    spare: RowArrays
    spare_entries: Integers
