"""The parameters of the paper's experiments, and the curves that each of its figures draws."""

from dataclasses import replace

from onebit.datasets.mixture import Mixture
from onebit.datasets.mnist import Mnist

Curve = tuple[str, str]  # (experiment, penalty)

PLOTTED = ("gmm_750", "gmm_1200", "gmm_600")
SPARSITY = dict(zip(PLOTTED, (15, 33, 16), strict=True))  # the factors that the paper claims
# Eq. 1 draws classes and flips independently, and the proofs assume exact counts.
BALANCED = "_balanced"
PROOFS = f"gmm_750{BALANCED}"
PUBLISHED_MNIST = f"mnist{BALANCED}"  # the sampling that the published curves fit

_FIRST = Mixture(d=750, n=500, k=5, r=0.8, c=0.3, sigma=1)
_WIDE = Mixture(d=1200, n=300, k=5, r=0.7, c=0.2, sigma=1)
_MNIST = Mnist(digits=(0, 1, 2, 3, 4), per_class=100, c=0.4)

DATASETS: dict[str, Mixture | Mnist] = {
    "gmm_750": _FIRST,
    "gmm_1200": _WIDE,
    "gmm_600": replace(_WIDE, d=600),
    "gmm_1200_clean": replace(_WIDE, c=0),
    "mnist": _MNIST,
    "mnist_gaussian": replace(_MNIST, gaussian=True),
    # Appendix J says that it tried other corruption rates, but not which.
    **{f"mnist_c{c}": replace(_MNIST, c=c) for c in (0, 0.2, 0.6)},
}
# The first mixture at its own d/n, on which the theorems are judged as n grows.
GROWTH = {n: f"growth_n{n}" for n in (100, 200, 400, 800, 1600)}
EXPERIMENTS = DATASETS | {
    name: replace(_FIRST, n=n, d=n * _FIRST.d // _FIRST.n) for n, name in GROWTH.items()
}
EXPERIMENTS |= {
    name + BALANCED: replace(data, sampling="balanced") for name, data in EXPERIMENTS.items()
}
MIXTURES = {name: data for name, data in EXPERIMENTS.items() if isinstance(data, Mixture)}

# Beyond the paper: its first mixture with more noise, and MNIST, also on recovered labels.
RECOVERED = "_recovered"
NOISIER = {f"gmm_750_sigma{sigma}": replace(_FIRST, sigma=sigma) for sigma in (2, 3, 4, 5)}
EXPERIMENTS |= NOISIER
EXPERIMENTS |= {name + RECOVERED: EXPERIMENTS[name] for name in (*NOISIER, "mnist")}
# The error of each penalty's own kind of classifier: dense, one bit a weight, and sparse.
CLASSIFIERS = {"l2": "error", "linf": "error_one_bit", "l1": "error"}

FIGURES: dict[str, list[Curve]] = {
    "figure1": [("gmm_750", "l2")],
    "figure2": [("gmm_750", "l1")],
    "figure3": [("gmm_750", "linf")],
    "figure4": [("gmm_1200", "l2"), ("gmm_600", "l2")],
    "figure5": [(PUBLISHED_MNIST, "linf"), (PUBLISHED_MNIST, "l2")],
    "figure6": [("gmm_1200", "l1"), ("gmm_600", "l1")],
    "figure7": [("gmm_1200", "linf"), ("gmm_600", "linf")],
    "universality": [(e, p) for p in ("linf", "l2") for e in ("mnist", "mnist_gaussian")],
    "sampling": [("gmm_750", "l2"), (PROOFS, "l2"), ("gmm_750", "linf"), (PROOFS, "linf")],
    "growth": [
        (name + sampling, penalty)
        for sampling in (BALANCED, "")
        for name in GROWTH.values()
        for penalty in ("l2", "l1", "linf")
    ],
    "recovery": [
        *(
            (name + labels, p)
            for name in NOISIER
            for labels in ("", RECOVERED)
            for p in CLASSIFIERS
        ),
        *(("mnist" + labels, p) for labels in ("", RECOVERED) for p in ("l2", "linf")),
    ],
}
PUBLISHED_FIGURES = [f"figure{number}" for number in range(1, 8)]


def other_sampling(name: str) -> str:
    return name.removesuffix(BALANCED) if name.endswith(BALANCED) else name + BALANCED


def recognise(data: object, labels: str = "given") -> str | None:
    """Which of these experiments has this data and these labels, whatever a user has named it."""
    name = next((name for name, known in EXPERIMENTS.items() if known == data), None)
    if name is None or labels == "given":
        return name
    if labels == "recovered" and name + RECOVERED in EXPERIMENTS:
        return name + RECOVERED
    return None
