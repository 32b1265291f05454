"""The key to a picture's colours and marks."""

from collections.abc import Collection

from whytree.draw.colouring import Colouring
from whytree.draw.marks import NORMAL, Route, badge, beside, swatch
from whytree.draw.palette import BORDER, INK, MUTED, class_colour, scale_colour
from whytree.draw.shapes import Box, Line, Piece
from whytree.draw.typeset import paragraph
from whytree.draw.wording import Look, class_titles
from whytree.tree.model import Member, Model
from whytree.tree.tree import Tree

MOST_CLASSES = 33  # as many as there are colours


def legend_entries(model: Model, member: Member, routes: Collection[Route], has_charts: bool) -> list[Piece]:
    def words(text: str, colour: str = MUTED) -> Piece:
        return paragraph(text, 320, NORMAL, colour, most_lines=1)

    names = class_titles(model.target)
    entries = [beside(swatch(class_colour(index)), words(name, INK)) for index, name in enumerate(names[:MOST_CLASSES])]
    if len(names) > MOST_CLASSES:
        entries.append(words(f"and {len(names) - MOST_CLASSES:,} more classes"))
    if not isinstance(member, Tree):
        return entries
    if not names and len(member) > 1:
        ramp = Piece(72, 8, [Box(3 * step, 0, 3.4, 8, scale_colour(step / 23)) for step in range(24)])
        low, high = (words(Look().target_number(end, member), INK) for end in Colouring(member).answers)
        entries.append(beside(low, ramp, high))
    if len(member) > 1:
        widths = Piece(18, 12, [Line(((0, 2), (18, 2)), BORDER, 1.5), Line(((0, 8.5), (18, 8.5)), BORDER, 6)])
        entries.append(beside(widths, words("width follows rows")))
    if has_charts:
        entries.append(beside(Piece(4, 12, [Line(((2, 0), (2, 12)), INK, 1.2, True)]), words("the cut")))
    return entries + [beside(badge(route), words(route.value)) for route in Route if route in routes]
