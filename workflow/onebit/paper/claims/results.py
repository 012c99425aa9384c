"""The paper's theorems and findings."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from onebit.paper import experiments
from onebit.paper.claims.evidence import FEW_WEIGHTS, Claim, Evidence, Untested, percent, within
from onebit.paper.experiments import EXPERIMENTS
from onebit.theory import margin_bound

Finding = tuple[str, bool]

MIXTURES = ("gmm_750", "gmm_1200", "gmm_600")
_MNIST_MODELS = {
    "ridge": ("l2", "error"),
    "linf": ("linf", "error"),
    "one bit": ("linf", "error_one_bit"),
}


def bound(name: str) -> float:
    mixture = experiments.MIXTURES[name]
    return margin_bound(d=mixture.d, n=mixture.n, k=mixture.k, r=mixture.r, sigma=mixture.sigma)


def _ridge_is_best(evidence: Evidence, name: str) -> Finding:
    ridge = evidence.wide(name, "l2", "margin")
    last, stderr = ridge.iloc[-1]
    l1, linf = (evidence.wide(name, p, "margin")["value"].max() for p in ("l1", "linf"))
    best = max(ridge["value"].max(), l1, linf)
    errors = evidence.series(name, "l2")["value"]
    return (
        f"margin {last:.2f} for ridge at λ = {ridge.index[-1]:g}; at best {l1:.2f} for l1 and "
        f"{linf:.2f} for linf; the bound is {bound(name):.2f}. Ridge's error is "
        f"{percent(errors.iloc[-1])} there, and least at λ = {errors.idxmin():g}",
        best - 2 * stderr <= last <= bound(name) + 2 * stderr,
    )


def _theory_meets_simulation(evidence: Evidence, penalty: str) -> Finding:
    for name, _ in evidence.mixture_curves(penalty):
        evidence.wide(name, penalty)
    distances = evidence.distances("paper_theory", penalty)
    return within(distances[distances["free"] >= FEW_WEIGHTS].groupby("curve").tail(1), 1.5, 2)


def _theory_with_few_weights(evidence: Evidence) -> Finding:
    distances = evidence.distances("paper_theory")
    return within(distances[distances["free"] < FEW_WEIGHTS], 1.5, 2)


def _lower_bound(evidence: Evidence, penalty: str) -> Finding:
    distances = evidence.distances("paper_theory", penalty)
    above = distances[distances["distance"] > 3 * distances["stderr"] + 1e-12]
    if above.empty:
        return f"never above the simulation, at {len(distances)} λ", True
    worst = above.loc[above["distance"].idxmax()]
    return (
        f"above the simulation at {len(above)} of {len(distances)} λ, by up to "
        f"{100 * worst['distance']:.1f} points ({worst['curve']}, λ = {worst['lambda']:g})",
        False,
    )


def _share_vanishes(evidence: Evidence) -> Finding:
    curves = evidence.mixture_curves("l1")
    shares = [evidence.wide(name, "l1", "nonzero_share")["value"].iloc[-1] for name, _ in curves]
    return f"at most {percent(max(shares))} non-zero at the largest λ", max(shares) <= 0.02


def _weights_reach_boundary(evidence: Evidence) -> Finding:
    shares = []
    for name, _ in evidence.mixture_curves("linf"):
        errors = evidence.wide(name, "linf")["value"]
        if not (errors <= 0.01).any():
            raise Untested("a λ for linf with an error of at most 1%")
        lam = errors.index[errors <= 0.01][-1]
        shares.append(evidence.at(lam, name, "linf", "boundary_share"))
    return f"ζ, half the boundary share, is at least {min(shares) / 2:.3f}", min(shares) >= 0.98


def _sparsification(evidence: Evidence, name: str, factor: int) -> Finding:
    errors = evidence.wide(name, "l1", "error_sparsified")["value"]
    if not (errors <= 0.01).any():
        return f"the least error is {percent(errors.min())}", False
    lam, d = errors.index[errors <= 0.01][-1], EXPERIMENTS[name].d
    ours = d / np.ceil(d * evidence.at(lam, name, "l1", "nonzero_share", "paper_theory"))
    return f"{ours:.1f}× at λ = {lam:g}, with error {percent(errors[lam])}", ours >= factor


def _one_bit_matches(evidence: Evidence, name: str) -> Finding:
    full, bit = (evidence.at(1e4, name, "linf", q) for q in ("error", "error_one_bit"))
    return f"{percent(bit)} against {percent(full)} at λ = 10000", bit <= full + 0.01


def _best_on_mnist(evidence: Evidence, name: str) -> dict[str, float]:
    return {m: evidence.wide(name, *which)["value"].min() for m, which in _MNIST_MODELS.items()}


def _listed(errors: dict[str, float]) -> str:
    return ", ".join(f"{model} {percent(error)}" for model, error in errors.items())


def _mnist(evidence: Evidence) -> Finding:
    best = _best_on_mnist(evidence, "mnist")
    return _listed(best), all(abs(error - 0.09) <= 0.02 for error in best.values())


def _like_mnist(evidence: Evidence, name: str) -> Finding:
    best, usual = _best_on_mnist(evidence, name), _best_on_mnist(evidence, "mnist")
    apart = max(abs(best[model] - usual[model]) for model in best)
    return f"{_listed(best)}: up to {100 * apart:.1f} points from Figure 5's", apart <= 0.03


def claims(evidence: Evidence) -> Iterator[Claim]:
    for name in MIXTURES:
        yield Claim(
            f"Ridge at large λ has the best margin ({name})",
            "Theorem 4.1",
            "least error as λ → ∞",
            "Ridge's margin at its largest λ is the best of any penalty and λ, and within the "
            "bound, to two standard errors.",
            partial(_ridge_is_best, evidence, name),
        )
    for penalty, theorem in {"l2": "4.3", "l1": "4.4", "linf": "4.6"}.items():
        yield Claim(
            f"The prediction meets simulation at large λ ({penalty})",
            f"Theorem {theorem}",
            "equal in the limit",
            f"Within 1.5 points plus two standard errors, at each mixture's largest λ that leaves "
            f"{FEW_WEIGHTS} weights a class free.",
            partial(_theory_meets_simulation, evidence, penalty),
        )
    yield Claim(
        "The prediction still meets simulation as λ nears λ_max",
        "Section 5",
        "a near-perfect match as λ grows",
        f"Within 1.5 points plus two standard errors with under {FEW_WEIGHTS} weights free.",
        partial(_theory_with_few_weights, evidence),
    )
    yield Claim(
        "The non-zero share of l1 goes to zero",
        "Corollary 4.5",
        "0",
        "At most 2% at the largest λ of every mixture.",
        partial(_share_vanishes, evidence),
    )
    yield Claim(
        "The weights of linf go to two values",
        "Corollary 4.7",
        "ζ → 0.5",
        "ζ ≥ 0.49 at each mixture's largest λ with an error of at most 1%.",
        partial(_weights_reach_boundary, evidence),
    )
    for name, factor, figure in zip(MIXTURES, (15, 33, 16), "266", strict=True):
        yield Claim(
            f"{factor}× sparsification keeps the error low ({name})",
            f"Figure {figure}",
            f"{factor}×",
            "d over the weights kept, at the largest λ whose sparsified error is at most 1%.",
            partial(_sparsification, evidence, name, factor),
        )
    for name, figure in zip(MIXTURES, "377", strict=True):
        yield Claim(
            f"One bit a weight matches full precision ({name})",
            f"Figure {figure}",
            "equal at large λ",
            "Within one point at the largest λ that the paper plots.",
            partial(_one_bit_matches, evidence, name),
        )
    for penalty in ("l2", "l1", "linf"):
        yield Claim(
            f"The prediction is a lower bound at every λ ({penalty})",
            "Section 5.1" if penalty == "l2" else "Section 5.1, carried over from ridge",
            "never above the true error",
            "Never above the simulated error by more than three standard errors.",
            partial(_lower_bound, evidence, penalty),
        )
    yield Claim(
        "The best errors on MNIST are about 0.09",
        "Figure 5",
        "9%",
        "Within two points for ridge, linf and its signs.",
        partial(_mnist, evidence),
    )
    alike = "Each best error is within three points of Figure 5's."
    for name, data in EXPERIMENTS.items():
        if name.startswith("mnist_c"):
            claim = f"MNIST looks much the same at c = {data.c:g}"
            judge = partial(_like_mnist, evidence, name)
            yield Claim(claim, "Appendix J", "little dependence on c", alike, judge)
    claim = "Gaussians with MNIST's means and covariances behave like MNIST"
    judge = partial(_like_mnist, evidence, "mnist_gaussian")
    yield Claim(claim, "Section 3.2", "equal error in the limit", alike, judge)
