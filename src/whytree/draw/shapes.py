"""The three shapes that pictures are made of. The SVG writer and the matplotlib writer know only these.

Lengths are CSS pixels, and y runs downwards.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from whytree.draw.palette import INK, tint

Point = tuple[float, float]
FADED = 0.35


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str | None
    radius: float = 0
    border: str | None = None
    border_width: float = 1
    dashed: bool = False


class Line(NamedTuple):
    points: tuple[Point, ...]
    colour: str
    width: float = 1
    dashed: bool = False
    curved: bool = False  # there are six points: a straight run, a cubic Bézier curve, and another straight run


class Label(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    size: float
    colour: str = INK
    bold: bool = False
    anchor: Literal["start", "middle", "end"] = "start"


Shape = Box | Line | Label


def moved(shapes: Iterable[Shape], x: float, y: float) -> Iterator[Shape]:
    for shape in shapes:
        if isinstance(shape, Line):
            yield shape._replace(points=tuple((px + x, py + y) for px, py in shape.points))
        else:
            yield shape._replace(x=shape.x + x, y=shape.y + y)


@dataclass
class Piece:
    """Shapes that belong together, such as a node's card. They are measured from its top left corner, at x and y."""

    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)
    role: str = ""
    hint: str = ""  # the full text, where the piece shows only a part
    x: float = 0
    y: float = 0

    def at(self, x: float, y: float) -> "Piece":
        return replace(self, x=self.x + x, y=self.y + y)

    def faded(self) -> "Piece":
        shapes: list[Shape] = []
        for shape in self.shapes:
            if isinstance(shape, Box) and shape.border:
                shape = shape._replace(border=tint(shape.border, FADED))
            strength = 0.55 if isinstance(shape, Label) else FADED
            shapes.append(shape._replace(colour=tint(shape.colour, strength)) if shape.colour else shape)
        return replace(self, shapes=shapes)


@dataclass
class Picture:
    """Pieces in the order in which they are painted."""

    width: float
    height: float
    pieces: list[Piece]
    description: str = ""


def stacked(parts: Iterable[tuple[float, Piece]]) -> Piece:
    """Pieces one below another, each after the gap that comes with it."""
    whole = Piece(0, 0)
    for gap, part in parts:
        whole.shapes.extend(moved(part.shapes, 0, whole.height + gap))
        whole.width, whole.height = max(whole.width, part.width), whole.height + gap + part.height
    return whole


def flowed(pieces: Iterable[Piece], width: float, gap: float, line_gap: float) -> Picture:
    """Pieces side by side, on as many lines as they need."""
    whole, x, y = Picture(0, 0, []), 0.0, 0.0
    for piece in pieces:
        if x and x + piece.width > width:
            x, y = 0, whole.height + line_gap
        whole.pieces.append(piece.at(x, y))
        whole.width, whole.height = max(whole.width, x + piece.width), max(whole.height, y + piece.height)
        x += piece.width + gap
    return whole
