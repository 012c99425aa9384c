"""A label, a colour and a marker for each classifier: a penalty's weights, whole or compressed."""

from collections.abc import Iterator
from colorsys import hls_to_rgb
from itertools import count

from matplotlib.colors import to_hex

from onebit.compression import COMPRESSIONS
from onebit.plots.style import Look, Marker
from onebit.solvers.penalties import PENALTIES

Classifier = tuple[str, str | None]  # the names of a penalty, and of any compression

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_PAPER_COLOURS: dict[Classifier, str] = {
    ("l2", None): "#0072B2",
    ("l1", None): "#009E73",
    ("l1", "sparsified"): "#E69F00",
    ("linf", None): "#CC79A7",
    ("linf", "one_bit"): "#D55E00",
}
_PAPER_MARKERS: dict[Classifier, Marker] = {
    ("l2", None): "o",
    ("l1", None): "s",
    ("l1", "sparsified"): "D",
    ("linf", None): "^",
    ("linf", "one_bit"): "v",
}
_GOLDEN = (5**0.5 - 1) / 2


def look_of(penalty: str, quantity: str = "error") -> Look:
    """A quantity that is no compression's error looks like the error of the whole weights."""
    label = penalty
    if penalty in PENALTIES:
        label = PENALTIES[penalty].label or penalty
    classifier: Classifier = (penalty, None)
    for name, compression in COMPRESSIONS.items():
        if compression.error_name == quantity:
            classifier = (penalty, name)
            label = f"{label}, {compression.label or name}"
    if classifier in _PAPER_COLOURS:
        return Look(label, _PAPER_COLOURS[classifier], _PAPER_MARKERS[classifier])
    spare = zip(_others(penalty), _spare_colours(), _spare_markers(), strict=False)
    return next(Look(label, colour, marker) for each, colour, marker in spare if each == classifier)


def _others(penalty: str) -> list[Classifier]:
    """Every classifier but the paper's, in an order that is the same in all figures.

    The first spare looks are the easiest to tell apart, so the likeliest classifiers come first.
    """
    penalties = [*PENALTIES, penalty]
    whole: list[Classifier] = [(name, None) for name in penalties]
    paired = [(name, own) for name, each in PENALTIES.items() for own in each.compressions]
    # The latest compression first: it is a user's own, if any is.
    rest = [(name, other) for other in reversed(list(COMPRESSIONS)) for name in penalties]
    return [each for each in dict.fromkeys([*whole, *paired, *rest]) if each not in _PAPER_COLOURS]


def _spare_colours() -> Iterator[str]:
    yield from ["#56B4E9", "#882255", "#999933", "#332288", "#8C510A", "#AA33CC", "#0B6E75"]
    # Steps of the golden ratio round the colour wheel keep the hues apart.
    for step in count():
        yield to_hex(hls_to_rgb((0.3 + step * _GOLDEN) % 1, 0.3 + 0.13 * (step % 3), 0.7))


def _spare_markers() -> Iterator[Marker]:
    yield from ["p", "P", "X", "*", "<", ">", "d", "h"]
    # Stars of 3 to 6 points, turned a little further each time.
    for step in count():
        yield 3 + step % 4, 1, round(360 * (step * _GOLDEN % 1), 3)
