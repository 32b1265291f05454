"""Steps as text for a terminal."""

from collections.abc import Sequence
from textwrap import indent

from rich.cells import cell_len

from whytree.engine.steps import Formula, Grid, Section, Sentence, Step
from whytree.explain.notation import Notation
from whytree.explain.style import Style, left_out_text, word_columns
from whytree.tree.grid import text_grid
from whytree.tree.words import printable

WIDTH = 110
MARK = "◀"


def to_text(lesson: Section, style: Style) -> str:
    return _block(lesson, style, 0)


def _blocks(steps: Sequence[Step], style: Style, depth: int) -> str:
    """Sentences and formulas follow line on line; tables, sections and conclusions stand apart."""
    text, last_stood_apart = "", False
    for step in steps:
        stands_apart = isinstance(step, Grid | Section) or (isinstance(step, Sentence) and step.conclusion)
        gap = (
            "\n\n\n"
            if isinstance(step, Section) and depth == 1
            else "\n\n"
            if stands_apart or last_stood_apart
            else "\n"
        )
        text += (gap if text else "") + _block(step, style, depth)
        last_stood_apart = isinstance(step, Grid | Section)
    return text


def _block(step: Step, style: Style, depth: int) -> str:
    width = WIDTH - 2 * max(depth - 2, 0)
    if isinstance(step, Sentence):
        return _wrap(("⇒ " if step.conclusion else "") + style.sentence(step), width, "  " * step.conclusion)
    if isinstance(step, Formula):
        notation = Notation(style)
        return _formula(" = ".join([notation.name(step.quantity, step.subject), *notation.sides(step)]), width)
    if isinstance(step, Grid):
        return _grid(step, style)
    title, body = printable(step.title), _blocks(step.steps, style, depth + 1)
    if depth < 2:
        return f"{title}\n{'═─'[depth] * min(cell_len(title), WIDTH)}\n{body}"
    return f"▸ {title}\n{indent(body, '  ')}"


def _grid(grid: Grid, style: Style) -> str:
    table = text_grid([printable(header) for header in grid.headers], style.cells(grid), word_columns(grid))
    lines = table.split("\n")
    width = max(map(cell_len, lines))
    for row in grid.marked:
        lines[row + 2] += " " * (width - cell_len(lines[row + 2])) + f"  {MARK}"
    body = indent("\n".join([*lines, left_out_text(grid)]).rstrip("\n"), "  ")
    return f"{printable(grid.caption)}:\n{body}" if grid.caption else body


def _formula(line: str, width: int) -> str:
    """A long formula breaks before a sign, and nowhere else."""
    for sign in "+−=":
        line = line.replace(f" {sign} ", f"\n{sign} ")
    return _fill(line.split("\n"), width, "    ")


def _wrap(line: str, width: int, hanging: str) -> str:
    return _fill(line.split(" "), width, hanging)


def _fill(pieces: Sequence[str], width: int, hanging: str) -> str:
    """`textwrap` counts characters, and a Korean one takes the room of two."""
    lines = [pieces[0]]
    for piece in pieces[1:]:
        if cell_len(lines[-1]) + 1 + cell_len(piece) > width:
            lines.append(hanging + piece)
        else:
            lines[-1] += " " + piece
    return "\n".join(lines)
