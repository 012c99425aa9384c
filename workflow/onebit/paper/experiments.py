"""The parameters of the paper's experiments, and the curves that each of its figures draws."""

from dataclasses import replace

from onebit.datasets.mixture import Mixture
from onebit.datasets.mnist import Mnist

Curve = tuple[str, str]  # (experiment, penalty)

PLOTTED = ("gmm_750", "gmm_1200", "gmm_600")
SPARSITY = dict(zip(PLOTTED, (15, 33, 16), strict=True))  # the factors that the paper claims
# The figures use the independent draws of eq. 1. The theorems are judged on exact counts.
BALANCED = "_balanced"
PROOFS = f"gmm_750{BALANCED}"

_WIDE = Mixture(d=1200, n=300, k=5, r=0.7, c=0.2, sigma=1)
_MNIST = Mnist(digits=(0, 1, 2, 3, 4), per_class=100, c=0.4)

EXPERIMENTS: dict[str, Mixture | Mnist] = {
    "gmm_750": Mixture(d=750, n=500, k=5, r=0.8, c=0.3, sigma=1),
    "gmm_1200": _WIDE,
    "gmm_600": replace(_WIDE, d=600),
    "gmm_1200_clean": replace(_WIDE, c=0),
    "mnist": _MNIST,
    "mnist_gaussian": replace(_MNIST, gaussian=True),
    # Appendix J says that it tried other corruption rates, but not which.
    **{f"mnist_c{c}": replace(_MNIST, c=c) for c in (0, 0.2, 0.6)},
}
EXPERIMENTS |= {
    name + BALANCED: replace(data, sampling="balanced") for name, data in EXPERIMENTS.items()
}
MIXTURES = {name: data for name, data in EXPERIMENTS.items() if isinstance(data, Mixture)}

FIGURES: dict[str, list[Curve]] = {
    "figure1": [("gmm_750", "l2")],
    "figure2": [("gmm_750", "l1")],
    "figure3": [("gmm_750", "linf")],
    "figure4": [("gmm_1200", "l2"), ("gmm_600", "l2")],
    "figure5": [("mnist", "linf"), ("mnist", "l2")],
    "figure6": [("gmm_1200", "l1"), ("gmm_600", "l1")],
    "figure7": [("gmm_1200", "linf"), ("gmm_600", "linf")],
    "universality": [(e, p) for p in ("linf", "l2") for e in ("mnist", "mnist_gaussian")],
    "sampling": [("gmm_750", "l2"), (PROOFS, "l2"), ("gmm_750", "linf"), (PROOFS, "linf")],
}


def recognise(data: object) -> str | None:
    """Which of the paper's experiments has these parameters, whatever a user has named it."""
    return next((name for name, known in EXPERIMENTS.items() if known == data), None)
