"""The models that a study exports, beside those of every other size and what ridge would give."""

from dataclasses import dataclass

import numpy as np

from onebit.classifier.fitting import Fit
from onebit.classifier.model import Model
from onebit.classifier.trainer import Candidate
from onebit.common.sizes import Budget


@dataclass(frozen=True)
class Entry:
    name: str
    model: Model
    candidate: Candidate

    def row(self) -> dict[str, str | float]:
        """What models.csv says of it, but for its test error."""
        model, candidate = self.model, self.candidate
        return {
            "bytes": model.nbytes_,
            "name_bytes": model.name_bytes,
            "penalty": candidate.penalty,
            "method": candidate.method,
            "budget": candidate.size.nonzeros or model.weights.size,
            "nonzeros": int(np.count_nonzero(model.weights)),
            "validation_error": candidate.verdict.error,
            "bits": str(model.bits),
        }


def compare(fit: Fit, budget: Budget) -> tuple[list[Entry], list[Entry]]:
    """The exported models, and then all. Of the compact one's `budget`, sparse takes `nonzeros`."""
    trainer, row = fit.linear, None if fit.scale else fit.X[0]

    def entry(name: str, kind: str, candidate: Candidate) -> Entry:
        return Entry(name, fit.packed(trainer, candidate).model.as_kind(kind, row), candidate)

    sparse = fit.sparse_candidates(budget.nonzeros)
    if budget.nonzeros:
        chosen = [c for c in sparse if c.size.nonzeros <= budget.nonzeros][-1]
    else:
        best = min(sparse, key=lambda candidate: candidate.verdict.loss)
        chosen = next(c for c in sparse if c is best or trainer.is_as_good(c, best))
    compact, one_bit = fit.choose(budget), fit.choose(Budget(bits=1)).candidate
    exported = [
        entry("dense", "dense", trainer.reference),
        entry("sparse", "sparse", chosen),
        entry("one_bit", "one_bit", one_bit),
        Entry("compact", compact.model, compact.candidate),
    ]
    others = [entry("sparse", "sparse", c) for c in sparse if c is not chosen]
    if trainer.ridge:
        ridge = trainer.quickened(trainer.ridge)
        others.append(
            entry("ridge_signs", "one_bit", trainer.signs(ridge, one_bit.size.feature_scales))
        )
        others += [
            entry("ridge_pruned", "sparse", trainer.largest(ridge, c.size.nonzeros)) for c in sparse
        ]
    return exported, exported + others
