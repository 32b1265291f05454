"""One C5.0 tree, from growing to tidying."""

from dataclasses import replace

from whytree.algorithms.c50.finishing import settle, tidy
from whytree.algorithms.c50.global_pruning import prune_globally
from whytree.algorithms.c50.learner import C50
from whytree.algorithms.c50.pruning import collapse, prune_locally
from whytree.algorithms.c50.rules import make_rules
from whytree.algorithms.c50.terms import Terms
from whytree.engine.frontier import Run
from whytree.engine.grow import grow
from whytree.engine.memory import MemoryFrontier, TrainingSet
from whytree.tree.model import Member
from whytree.tree.tree import Tree


def grow_tree(root: MemoryFrontier, terms: Terms, run: Run) -> tuple[Tree, int]:
    """The tree before pruning, and how many nodes it had before the idle splits were collapsed. Uses up the root."""
    grown = grow(root, C50(terms), terms.max_depth, run.recorder)
    return collapse(grown, run.recorder), len(grown)


def prune_tree(tree: Tree, n_grown: int, data: TrainingSet, terms: Terms, run: Run, only_empty: bool = False) -> Tree:
    """`data` has the weights to prune by. With `only_empty`, leaves that have rows are not merged."""
    if terms.prunes:
        tree = prune_locally(tree, n_grown, data, terms, run)
    tree = settle(tree, terms, unscale=True)
    if terms.prunes_globally:
        tree = prune_globally(tree, data, terms, run.recorder)
    tidied = tidy(tree, terms, only_empty)
    return tree if tidied is tree else replace(settle(tidied, terms), decision=tree.decision)


def make_member(root: MemoryFrontier, data: TrainingSet, terms: Terms, run: Run) -> Member:
    tree = prune_tree(*grow_tree(root, terms, run), data, terms, run, only_empty=terms.makes_rules)
    return make_rules(tree, data, terms, run) if terms.makes_rules else tree
