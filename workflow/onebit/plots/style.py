"""One look for every figure.

A colour and a marker name a classifier. Points are simulations, and lines are theories, which
differ in their dashes. On a map, darker is worse.
"""

from typing import Any, NamedTuple

RC: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": "medium",
    "axes.titlelocation": "left",
    "axes.titlepad": 3,
    "axes.titley": 1,  # which spares each drawing a search for the place
    "axes.labelpad": 2,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.93",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.3,
    "legend.handletextpad": 0.5,
    "lines.linewidth": 0.9,
    "lines.markersize": 2.8,
    "lines.markeredgewidth": 0.6,
    "pdf.fonttype": 42,
    "savefig.dpi": 400,
    **{
        f"{axis}tick.major.{name}": value
        for axis in "xy"
        for name, value in [("size", 2), ("pad", 1.5), ("width", 0.6)]
    },
}
MAP, REVERSED_MAP = "cividis", "cividis_r"


class Look(NamedTuple):
    label: str
    colour: Any
    marker: str


# Okabe and Ito's palette, which colour-blind readers can tell apart.
_LOOKS = {
    ("l2", "error"): Look("ridge", "#0072B2", "o"),
    ("l1", "error"): Look("ℓ₁", "#009E73", "s"),
    ("l1", "error_sparsified"): Look("ℓ₁, sparsified", "#E69F00", "D"),
    ("linf", "error"): Look("ℓ∞", "#CC79A7", "^"),
    ("linf", "error_one_bit"): Look("ℓ∞, one bit", "#D55E00", "v"),
}
THEORIES: dict[str, tuple[str, Any]] = {
    "finite_size_theory": ("finite-size theory", "-"),
    "moment_theory": ("moment theory", (0, (7, 1))),
    "paper_theory": ("paper's prediction", (0, (3, 2))),
    "all_lambda_theory": ("all-λ theory", ":"),
}


def look_of(penalty: str, quantity: str = "error") -> Look:
    """A share or a margin looks like the error of the weights that it describes."""
    own = _LOOKS.get((penalty, "error"), Look(penalty, "#56B4E9", "p"))
    if quantity in ("error_sparsified", "error_one_bit"):
        return _LOOKS.get((penalty, quantity), Look(f"{own.label}, compressed", "#999933", "h"))
    return own


def percent(share: float) -> str:
    """As a percentage, or as a power of ten where that would be all zeros."""
    if share == 0 or abs(share) >= 0.9e-4:
        return f"{float(f'{100 * share:.3g}'):g}%"
    digit, power = f"{share:.0e}".split("e")
    return f"{digit}×" * (digit != "1") + power_of_ten(int(power))


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
