"""Shapes as SVG. It has no ids and no style sheet, so any number of pictures can share a page."""

from html import escape

from whytree.draw.palette import INK, WHITE
from whytree.draw.shapes import Box, Label, Picture, Piece, Shape

FONTS = "system-ui, 'Segoe UI', Helvetica, Arial, 'DejaVu Sans', sans-serif"
_DASHES = ' stroke-dasharray="4 3"'


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _element(shape: Shape) -> str:
    if isinstance(shape, Label):
        extra = f' fill="{shape.colour}"' * (shape.colour != INK) + ' font-weight="600"' * shape.bold
        extra += f' text-anchor="{shape.anchor}"' * (shape.anchor != "start")
        # Browsers collapse runs of spaces, which would make two names look like one.
        extra += ' xml:space="preserve"' * ("  " in f" {shape.text} ")
        place = f'x="{_number(shape.x)}" y="{_number(shape.y)}"'
        return f'<text {place} font-size="{shape.size:g}"{extra}>{escape(shape.text, quote=False)}</text>'
    if isinstance(shape, Box):
        x, y, width, height = map(_number, shape[:4])
        extra = f' rx="{shape.radius:g}"' * bool(shape.radius) + _DASHES * shape.dashed
        extra += f' stroke="{shape.border}" stroke-width="{shape.border_width:g}"' * bool(shape.border)
        return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{shape.colour or "none"}"{extra}/>'
    commands = "MLC  L" if shape.curved else "M".ljust(len(shape.points), "L")
    path = "".join(f"{to}{_number(x)} {_number(y)}" for to, (x, y) in zip(commands, shape.points, strict=True))
    stroke = f'stroke="{shape.colour}" stroke-width="{_number(shape.width)}"'
    return f'<path d="{path}" fill="none" {stroke}{_DASHES * shape.dashed}/>'


def piece_markup(piece: Piece) -> str:
    """A piece's elements, measured from its own corner."""
    hint = f"<title>{escape(piece.hint, quote=False)}</title>" if piece.hint else ""
    return hint + "".join(map(_element, piece.shapes))


def picture_svg(picture: Picture) -> str:
    width, height = round(picture.width), round(picture.height)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{FONTS}" fill="{INK}" text-rendering="geometricPrecision" role="img" '
        f'aria-label="{escape(picture.description)}">',
        f'<rect width="{width}" height="{height}" fill="{WHITE}"/>',
    ]
    for piece in picture.pieces:
        role = f' class="whytree-{piece.role}"' if piece.role else ""
        lines.append(f'<g{role} transform="translate({_number(piece.x)} {_number(piece.y)})">{piece_markup(piece)}</g>')
    return "\n".join([*lines, "</svg>\n"])
