"""Which columns matter to a model, so that forms and plots can leave the others out."""

from whytree.tree.model import Model
from whytree.tree.nodes import LinearSplit
from whytree.tree.ruleset import RuleSet


def asked_columns(model: Model, with_stand_ins: bool = True) -> list[int]:
    """The columns that can change an answer: first those of questions and rules, then those only of surrogates."""
    main: set[int] = set()
    stand_ins: set[int] = set()
    for member in model.members:
        if isinstance(member, RuleSet):
            main.update(condition.column for rule in member.rules for condition in rule.conditions)
            continue
        for question in filter(None, map(member.routes.question, range(len(member)))):
            split = question.split
            main.update([term.column for term in split.terms] if isinstance(split, LinearSplit) else [split.column])
            stand_ins.update(surrogate.split.column for surrogate in question.surrogates)
    return sorted(main) + sorted(stand_ins - main) * with_stand_ins
