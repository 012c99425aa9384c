"""What the abstract and the captions claim."""

from collections.abc import Sequence
from functools import partial
from math import inf

from onebit.common.arrays import Floats
from onebit.common.words import some_of
from onebit.paper.claims.conditions import Condition, Finding
from onebit.paper.claims.judging import Claim
from onebit.paper.claims.wording import error, number, percent, percents, points
from onebit.paper.evidence import Evidence, Series, Untested
from onebit.paper.experiments import MIXTURES, NOISIER, PLOTTED, PUBLISHED_MNIST, SPARSITY
from onebit.paper.intervals import Interval, Z, joined, largest, largest_size, smallest

MNIST_MODELS = {
    "ridge": ("l2", "error"),
    "ℓ∞": ("linf", "error"),
    "one bit": ("linf", "error_one_bit"),
}
SPARSE = ("l1", "error")
ONE_BIT = ("linf", "error_one_bit")
TWICE_THE_NOISE = next(iter(NOISIER))
STRONG_RIDGE = (1000, 5000, 8000, 10_000)  # the largest λ of the paper's plots
_LOW_ERROR = 0.01
_FIGURE_OF = dict(zip(PLOTTED, (2, 6, 6), strict=True))


def near_ridge(
    evidence: Evidence, names: Sequence[str], model: tuple[str, str], subject: str
) -> Finding:
    """`subject` starts the sentence."""
    ours = joined(evidence.best(name, *model) for name in names)
    ridge = joined(evidence.best(name, "l2") for name in names)
    apart = largest_size(ours - ridge)
    if len(names) == 1:
        text = f"{subject} err {error(ours)} at their best λ, where ridge errs {error(ridge)}."
    elif apart.high < 0.001:
        text = f"{subject} come within a tenth of a point of ridge's error, each at its best λ."
    else:
        text = f"{subject} come within {points(apart)} of ridge's error, each at its best λ."
    return Finding(apart, text, len(names))


def _near_ridge_as_plotted(evidence: Evidence, model: tuple[str, str], called: str) -> Finding:
    """The abstract says "often", so the finding also says where that ends."""
    found = near_ridge(evidence, PLOTTED, model, f"On the paper's three mixtures, {called}")
    try:
        # It is no part of the verdict.
        noisier = near_ridge(evidence.unused(), [TWICE_THE_NOISE], model, "With σ = 2 they")
    except Untested:
        return found
    return found._replace(text=f"{found.text} {noisier.text}")


def _ridge_is_as_plotted(evidence: Evidence) -> Finding:
    errors = joined(evidence.series(name, "l2").at(STRONG_RIDGE) for name in PLOTTED)
    text = f"From λ = 1,000 to 10,000, ridge errs at most {error(errors)}."
    return Finding(largest(errors), text, len(errors))


_BASELINE = Condition(
    "Ridge errs at most 1% from λ = 1,000 to 10,000, as it does in the plots.",
    (-inf, _LOW_ERROR),
    _ridge_is_as_plotted,
)


def _shares_at_best(evidence: Evidence, model: tuple[str, str], share: str) -> list[Series]:
    penalty, _ = model
    return [
        evidence.series(name, penalty, share).at(evidence.best(name, *model).lambdas)
        for name in PLOTTED
    ]


def _is_sparse(evidence: Evidence) -> Finding:
    most = largest(joined(_shares_at_best(evidence, SPARSE, "nonzero_share")))
    return Finding(most, f"At its best λ, ℓ₁ keeps up to {percents(most)} of the weights.", 3)


def _has_two_values(evidence: Evidence) -> Finding:
    fewest = smallest(joined(_shares_at_best(evidence, ONE_BIT, "boundary_share")))
    text = f"At that λ, at least {percents(fewest)} of the weights of ℓ∞ have one magnitude."
    return Finding(fewest, text, 3)


def _most_sparsity(errors: Floats, shares: Floats) -> float:
    kept = shares[errors <= _LOW_ERROR].min(initial=1)
    return 1 / kept if kept > 0 else inf


def _sparsification(evidence: Evidence, name: str) -> Finding:
    """The interval's ends are at the λ that surely, and that possibly, keep the error low."""
    errors = evidence.whole_curve(name, "l1")
    shares = evidence.series(name, "l1", "nonzero_share")

    found = Interval(
        _most_sparsity(errors.value, shares.value),
        _most_sparsity(errors.value + Z * errors.stderr, shares.value + Z * shares.stderr),
        _most_sparsity(errors.value - Z * errors.stderr, shares.value - Z * shares.stderr),
    )
    text = (
        f"With {MIXTURES[name].d:,} features, ℓ₁ leaves {number(found, ' times')} fewer weights "
        f"and still errs at most {_LOW_ERROR:.0%}."
    )
    if errors.value.min() > _LOW_ERROR:
        text = f"With {MIXTURES[name].d:,} features, ℓ₁ errs {error(errors.least())} at best."
    return Finding(found, text, len(errors))


def best_on_mnist(evidence: Evidence, name: str) -> dict[str, Series]:
    return {model: evidence.best(name, *which) for model, which in MNIST_MODELS.items()}


def listed(errors: dict[str, Series]) -> str:
    return some_of([f"{percent(best.value[0])} for {model}" for model, best in errors.items()])


def _mnist_optimum(evidence: Evidence) -> Finding:
    ridge = evidence.best(PUBLISHED_MNIST, "l2")
    linf = evidence.best(PUBLISHED_MNIST, "linf")
    text = f"On MNIST, ridge errs {error(ridge)} at its best λ, and ℓ∞ errs {error(linf)}."
    return Finding(largest_size(joined([ridge, linf]) - 0.09), text, 2)


def _sparsity_claim(name: str, factor: int) -> Claim:
    return Claim(
        f"sparsity_{name}",
        f"{factor}× sparsification keeps the error low ({name})",
        f"Figure {_FIGURE_OF[name]}",
        f"{factor}×",
        [f"figure{_FIGURE_OF[name]}"],
        [
            Condition(
                f"At some λ the error is at most 1%, and at most 1 weight in {factor} is not zero.",
                (factor, inf),
                partial(_sparsification, name=name),
            )
        ],
    )


CLAIMS = [
    Claim(
        "sparse_near_ridge",
        "On the paper's mixtures, sparse classifiers do almost as well as ridge",
        "Abstract",
        "often almost as well",
        ["figure2", "figure6", "figure1", "figure4"],
        [
            Condition(
                "On each mixture, the best errors of ℓ₁ and of ridge are within one point.",
                (0, 0.01),
                partial(_near_ridge_as_plotted, model=SPARSE, called="sparse weights"),
            ),
            Condition("At most a fifth of those weights are not zero.", (0, 0.2), _is_sparse),
            _BASELINE,
        ],
    ),
    Claim(
        "one_bit_near_ridge",
        "On the paper's mixtures, one-bit classifiers do almost as well as ridge",
        "Abstract",
        "often almost as well",
        ["figure3", "figure7", "figure1", "figure4"],
        [
            Condition(
                "On each mixture, the best one-bit error is within one point of ridge's best.",
                (0, 0.01),
                partial(_near_ridge_as_plotted, model=ONE_BIT, called="one-bit weights"),
            ),
            Condition(
                "At least four fifths of those weights are on the boundary.",
                (0.8, inf),
                _has_two_values,
            ),
            _BASELINE,
        ],
    ),
    *(_sparsity_claim(name, factor) for name, factor in SPARSITY.items()),
    Claim(
        "mnist_optimum",
        "The best errors on MNIST are about 9%",
        "Figure 5",
        "about 0.09",
        ["figure5"],
        [Condition("Within two points, for ridge and for ℓ∞.", (0, 0.02), _mnist_optimum)],
    ),
    Claim(
        "mnist_one_bit",
        "On MNIST one bit is only marginally worse than ridge",
        "Figure 5",
        "marginally lower",
        ["figure5"],
        [
            Condition(
                "Their best errors are within two points.",
                (0, 0.02),
                partial(
                    near_ridge,
                    names=[PUBLISHED_MNIST],
                    model=ONE_BIT,
                    subject="On MNIST with 40% of the labels wrong, one-bit weights",
                ),
            )
        ],
    ),
]
