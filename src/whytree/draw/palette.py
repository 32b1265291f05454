"""The colours of every picture, plot and page."""

from functools import lru_cache

WHITE = "#ffffff"
INK = "#1c2430"
MUTED = "#5b6675"
BORDER = "#b9c1cc"
FAINT = "#e9ecf1"

# Okabe and Ito's colours, and then some of Paul Tol's. Both sets stay apart under the common kinds of colour blindness.
_CLASSES = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
    "#332288", "#882255", "#999933", "#777777",
)  # fmt: skip
# From low to high. Lightness falls all the way, so the order survives in grey.
_SCALE = ("#f2c94c", "#86c067", "#2a9d8f", "#2b6a9b", "#3b2f7f")
ACCENT, CONTRAST = _CLASSES[0], _CLASSES[5]


@lru_cache(maxsize=4096)
def mix(colour: str, other: str, part: float) -> str:
    """The colour, moved `part` of the way to the other."""
    channels = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(start + (end - start) * part) for start, end in channels).hex()


def tint(colour: str, strength: float) -> str:
    return mix(WHITE, colour, strength)


def class_colour(index: int) -> str:
    """Past the end of the palette its colours return lighter, and then darker; names tell those classes apart."""
    turn, position = divmod(index, len(_CLASSES))
    colour = _CLASSES[position]
    return (colour, tint(colour, 0.5), mix(colour, INK, 0.5))[turn % 3]


def scale_colour(position: float) -> str:
    """The colour of a number that lies at this position, from 0 to 1, in its range."""
    along = min(max(position, 0.0), 1.0) * (len(_SCALE) - 1)
    step = min(int(along), len(_SCALE) - 2)
    return mix(_SCALE[step], _SCALE[step + 1], round(along - step, 2))
