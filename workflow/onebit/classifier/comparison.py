"""The models that a study exports, beside those of every other size and what ridge would give."""

import math
from dataclasses import dataclass

import numpy as np

from onebit.classifier.fitting import Fit
from onebit.classifier.model import Model
from onebit.classifier.ranges import with_ranges
from onebit.classifier.training.candidates import Candidate, Size
from onebit.classifier.training.trainer import Trainer
from onebit.common.sizes import Budget

_SPARSE_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)  # of the weights


@dataclass(frozen=True)
class Entry:
    name: str
    model: Model
    candidate: Candidate
    trainer: Trainer

    def row(self) -> dict[str, str | float]:
        """What models.csv says of it, but for its test error."""
        model = self.model
        candidate = self.candidate
        return {
            "bytes": model.nbytes_,
            "name_bytes": model.name_bytes,
            "penalty": candidate.penalty,
            "method": candidate.method,
            "budget": candidate.size.nonzeros or model.weights.size,
            "nonzeros": int(np.count_nonzero(model.weights)),
            "validation_error": candidate.validation.error,
            "bits": str(model.bits),
        }


def compare(fit: Fit, budget: Budget) -> tuple[list[Entry], list[Entry]]:
    """The exported models, and then all the models.

    `budget` is the compact model's. Its `nonzeros` limits the sparse model too.
    """
    trainer = fit.linear
    sparse = _sparse_candidates(trainer, budget.nonzeros)
    chosen = _choose_sparse(trainer, sparse, budget.nonzeros)
    compact = fit.choose(budget)
    one_bit = fit.choose(Budget(bits=1)).candidate
    exported = [
        _entry(fit, "dense", "dense", trainer.reference),
        _entry(fit, "sparse", "sparse", chosen),
        _entry(fit, "one_bit", "one_bit", one_bit),
        Entry("compact", compact.model, compact.candidate, compact.trainer),
    ]

    others = [_entry(fit, "sparse", "sparse", each) for each in sparse if each is not chosen]
    ridges = trainer.least_squares("l2")
    if ridges:
        ridge = min(ridges, key=lambda candidate: candidate.validation.loss)
        signs = trainer.compressor.signs(ridge, one_bit.size.feature_scales)
        others.append(_entry(fit, "ridge_signs", "one_bit", signs))
        for each in sparse:
            pruned = trainer.compressor.largest(ridge, each.size.nonzeros)
            others.append(_entry(fit, "ridge_pruned", "sparse", pruned))
    return exported, exported + others


def _sparse_candidates(trainer: Trainer, nonzeros: int | None) -> list[Candidate]:
    """Models of float32 weights at several budgets, the sparsest first."""
    all_weights = trainer.problem.d * trainer.problem.k
    budgets = {math.ceil(share * all_weights) for share in _SPARSE_SHARES}
    if nonzeros:
        budgets.add(min(nonzeros, all_weights))
    return [trainer.train(Size(nonzeros=budget)) for budget in sorted(budgets)]


def _choose_sparse(trainer: Trainer, candidates: list[Candidate], limit: int | None) -> Candidate:
    """The largest within the limit; with no limit, the sparsest that is as good as the best."""
    if limit:
        return [each for each in candidates if each.size.nonzeros <= limit][-1]
    best = min(candidates, key=lambda candidate: candidate.validation.loss)
    return next(
        each for each in candidates if each is best or trainer.compressor.is_as_good(each, best)
    )


def _entry(fit: Fit, name: str, kind: str, candidate: Candidate) -> Entry:
    """A linear model, in one of the simple layouts."""
    model = fit.packed(fit.linear, candidate).model
    row = None if fit.scale else fit.X[0]
    model = with_ranges(model.as_kind(kind, row), fit.rows.X, fit.spread)
    return Entry(name, model, candidate, fit.linear)
