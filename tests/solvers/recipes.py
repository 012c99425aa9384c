"""A loss and a penalty as a user would add them, and a way to declare them for one test."""

import numpy as np

from onebit.common.registry import Registry
from onebit.solvers import penalties, solve
from onebit.solvers.losses import Loss
from onebit.solvers.penalties import Face, Penalty


class Huber(Loss):
    """Squares for errors up to ½, and linear beyond."""

    name = "huber"

    def value(self, scores, Y):
        error = np.abs(Y - scores)
        return np.where(error <= 0.5, error**2, error - 0.25)

    def residual(self, scores, Y):
        return np.clip(Y - scores, -0.5, 0.5)

    def conjugate(self, slopes, Y):
        return slopes * Y + slopes**2 / 4

    def expression(self, cp, scores, y):
        return cp.sum(cp.huber(scores - y, 0.5))


class ElasticNet(Penalty):
    name = "elastic"

    def value(self, W):
        return (np.abs(W) + W**2).sum(axis=-2)

    def lambda_max(self, XtY):
        return 2 * np.abs(XtY).max(axis=-2)

    def dual(self, XtE, lam):
        excess = np.maximum(2 * np.abs(XtE) / lam[..., None] - 1, 0)
        return 1.0, lam * (excess**2).sum(axis=-2) / 4

    def expression(self, cp, w):
        return cp.norm1(w) + cp.sum_squares(w)

    def face(self, w):
        return Face(free=np.abs(w) > 1e-6, curvature=1)


def declare(monkeypatch):
    """Make the registries find both, as they would if the classes were in the package."""
    for recipe in Huber, ElasticNet:
        monkeypatch.setattr(recipe, "__module__", "onebit.solvers.recipes")
    # New registries, since one keeps every object that it has made.
    for module in solve, penalties:
        monkeypatch.setattr(module, "LOSSES", Registry(Loss))
        monkeypatch.setattr(module, "PENALTIES", Registry(Penalty))
