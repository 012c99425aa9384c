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
    "xtick.major.size": 2,
    "xtick.major.pad": 1.5,
    "xtick.major.width": 0.6,
    "ytick.major.size": 2,
    "ytick.major.pad": 1.5,
    "ytick.major.width": 0.6,
}
MAP = "cividis"
REVERSED_MAP = "cividis_r"

Marker = str | tuple[int, int, float]  # Matplotlib's name, or its (points, style, angle)


class Look(NamedTuple):
    label: str
    colour: Any
    marker: Marker


# Each source's label and dashes, the most accurate first.
THEORIES: dict[str, tuple[str, Any]] = {
    "finite_size_theory": ("finite-size theory", "-"),
    "moment_theory": ("moment theory", (0, (7, 1))),
    "paper_theory": ("paper's prediction", (0, (3, 2))),
    "all_lambda_theory": ("all-λ theory", ":"),
}


def percent(share: float) -> str:
    """As a percentage, or as a power of ten where that would be all zeros."""
    if share == 0 or abs(share) >= 0.9e-4:
        return f"{float(f'{100 * share:.3g}'):g}%"
    digit, power = f"{share:.0e}".split("e")
    if digit == "1":
        return power_of_ten(int(power))
    return f"{digit}×{power_of_ten(int(power))}"


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
