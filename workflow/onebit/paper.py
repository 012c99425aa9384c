"""The paper's experiments, and which of their curves each figure draws."""

from collections.abc import Mapping
from typing import Any

Curve = tuple[str, str]  # (experiment, penalty)


def _mixture(d: int, n: int, r: float, c: float) -> dict[str, Any]:
    return {"kind": "gmm", "d": d, "n": n, "k": 5, "r": r, "c": c, "sigma": 1}


def _mnist(c: float, gaussian: bool = False) -> dict[str, Any]:
    digits = [0, 1, 2, 3, 4]
    return {"kind": "mnist", "digits": digits, "per_class": 100, "c": c, "gaussian": gaussian}


EXPERIMENTS = {
    "gmm_750": _mixture(750, 500, 0.8, 0.3),
    "gmm_1200": _mixture(1200, 300, 0.7, 0.2),
    "gmm_600": _mixture(600, 300, 0.7, 0.2),
    "gmm_1200_clean": _mixture(1200, 300, 0.7, 0),
    "mnist": _mnist(0.4),
    "mnist_gaussian": _mnist(0.4, gaussian=True),
    # Appendix J says that it tried other corruption rates, but not which.
    **{f"mnist_c{c}": _mnist(c) for c in (0, 0.2, 0.6)},
}

FIGURES: dict[str, list[Curve]] = {
    "figure1": [("gmm_750", "l2")],
    "figure2": [("gmm_750", "l1")],
    "figure3": [("gmm_750", "linf")],
    "figure4": [("gmm_1200", "l2"), ("gmm_600", "l2")],
    "figure5": [("mnist", "linf"), ("mnist", "l2")],
    "figure6": [("gmm_1200", "l1"), ("gmm_600", "l1")],
    "figure7": [("gmm_1200", "linf"), ("gmm_600", "linf"), ("gmm_1200_clean", "linf")],
    "universality": [(e, p) for p in ("linf", "l2") for e in ("mnist", "mnist_gaussian")],
}


def recognise(data: Mapping[str, Any]) -> str | None:
    """Which of the paper's experiments has these parameters, whatever a user has named it."""
    return next((name for name, known in EXPERIMENTS.items() if known == data), None)
