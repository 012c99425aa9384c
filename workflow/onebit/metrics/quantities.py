"""The quantities of a curve, and their registry. A subclass with a `name` needs no other entry."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from onebit.common.arrays import Floats
from onebit.common.registry import Registry
from onebit.compression import COMPRESSIONS, Rounded, boundary_share, nonzero_share
from onebit.datasets.gaussians import Gaussians
from onebit.metrics.mixture import margins, weighted


@dataclass(frozen=True)
class ScoredTrial:
    """One trial, or one draw of a theory, at L values of λ."""

    weights: Floats  # (L, d, k)
    class_errors: Floats  # (L, k); NaN for a class that has no test rows
    class_shares: Floats  # (k), of the test rows or of the mixture
    gaussians: Gaussians | None  # None where the errors were counted on test rows


class Quantity(ABC):
    """A number that describes the weights at each λ.

    The first line of a subclass's docstring is its meaning, in the reference.
    """

    name: str
    label: str = ""  # for figures; by default its name
    is_share: bool = False  # it is a fraction, as errors are, so figures show it in percent
    # If true, it is measured only beside a compression that lists it in its `shares`.
    needs_compression: bool = False
    # If set, it goes into class_errors.csv under this name, and not into curves.csv.
    class_table_name: str | None = None
    is_per_class: bool = False  # it has a value for each class; this needs a `class_table_name`

    @abstractmethod
    def measure(self, trial: ScoredTrial) -> Floats | None:
        """Its values (L), or (L, k) if it is per class. None where it does not apply."""

    def stored_name(self, position: int) -> str:
        """The name under which one class's values are stored, if it is per class."""
        return f"{self.name}_{position}"


class Error(Quantity):
    """Exact on a mixture, and on the test set otherwise; tied scores share the credit."""

    name = "error"
    label = "error"
    is_share = True

    def measure(self, trial: ScoredTrial) -> Floats:
        known = np.where(trial.class_shares > 0, trial.class_errors, 0)
        return weighted(known, trial.class_shares)


class BalancedError(Quantity):
    """The mean of the classes' errors."""

    name = "error_balanced"
    label = "balanced error"
    is_share = True
    class_table_name = "balanced_error"

    def measure(self, trial: ScoredTrial) -> Floats:
        return np.asarray(trial.class_errors[:, trial.class_shares > 0].mean(axis=1))


class ClassError(Quantity):
    """The error on one class."""

    name = "error_class"
    label = "class's error"
    is_share = True
    class_table_name = "class_error"
    is_per_class = True

    def measure(self, trial: ScoredTrial) -> Floats:
        return trial.class_errors


class Margin(Quantity):
    """The argument of Q_k in eq. 9; only for mixtures with equal classes and isotropic noise."""

    name = "margin"
    label = "margin"

    def measure(self, trial: ScoredTrial) -> Floats | None:
        classes = trial.gaussians
        if classes is None or classes.roots is not None or classes.priors is not None:
            return None
        if isinstance(classes.sigma, tuple) or np.ndim(classes.sigma) > 0:
            return None
        return margins(trial.weights, classes.means, classes.sigma)


class NonzeroShare(Quantity):
    """The share of weights that are not zero; given with `error_sparsified`, as for `l1`."""

    name = "nonzero_share"
    label = "non-zero weights"
    is_share = True
    needs_compression = True

    def measure(self, trial: ScoredTrial) -> Floats:
        return nonzero_share(trial.weights)


class BoundaryShare(Quantity):
    """The share of weights at their column's largest magnitude; no zero column or row counts.

    So W = 0 has none.
    """

    name = "boundary_share"
    label = "on the boundary"
    is_share = True
    needs_compression = True

    def measure(self, trial: ScoredTrial) -> Floats:
        return boundary_share(trial.weights)


QUANTITIES: Registry[Quantity] = Registry(Quantity)


def class_table_entry(name: str) -> tuple[str, int | None] | None:
    """A stored quantity's name in class_errors.csv, and the position of its class if it has one.

    None for a quantity of curves.csv.
    """
    for quantity in QUANTITIES.values():
        if quantity.class_table_name is None:
            continue
        if quantity.is_per_class:
            position = name.rpartition("_")[2]
            if position.isdecimal() and name == quantity.stored_name(int(position)):
                return quantity.class_table_name, int(position)
        elif name == quantity.name:
            return quantity.class_table_name, None
    return None


def meanings() -> dict[str, str]:
    """Every quantity of curves.csv with its meaning, as a phrase for a table's cell."""
    found = {Error.name: _meaning(Error)}
    for compression in COMPRESSIONS.values():
        found[compression.error_name] = _meaning(type(compression))
    found["error_bits_…"] = _meaning(Rounded)
    for name, quantity in QUANTITIES.items():
        if quantity.class_table_name is None:
            found[name] = _meaning(type(quantity))
    found["typical_margin"] = (
        "the mean of Q_k⁻¹ of each trial's `error`, which no single trial can dominate; "
        "given with a simulated `margin`"
    )
    return found


def _meaning(declared: type) -> str:
    """The first line of the class's own docstring, without its capital and its full stop."""
    line = inspect.cleandoc(declared.__doc__ or "").partition("\n")[0].removesuffix(".")
    first_word = line.partition(" ")[0]
    # A symbol or an acronym, such as W or RMS, keeps its capitals.
    if first_word == "A" or first_word[1:].islower():
        return line[0].lower() + line[1:]
    return line
