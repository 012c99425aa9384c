"""The paper's theorems as printed, with the errata applied, solved the slow way."""

import numpy as np
import pytest
from scipy.integrate import dblquad
from scipy.optimize import minimize, minimize_scalar
from scipy.stats import norm

from support import columns_of

MIXTURES = [
    {"d": 750, "n": 500, "k": 5, "r": 0.8, "c": 0.3, "sigma": 1.0},
    {"d": 400, "n": 600, "k": 3, "r": -0.3, "c": 0.1, "sigma": 1.7},
]
FAR = 12


class Printed:
    def __init__(self, d, n, k, r, c, sigma):
        self.d, self.n, self.k, self.r, self.c, self.sigma = d, n, k, r, c, sigma
        v = (2 * c - k * c**2 / (k - 1)) / (k - 1)
        self.s = (np.sqrt((k - 2) * v) + np.sqrt(k * v)) / 2
        self.t = (np.sqrt((k - 2) * v) - np.sqrt(k * v)) / 2
        self.rho, self.own = n * sigma**2, 1 + k * sigma**2 / n

    def ridge(self, lam):
        """Theorem E.1."""
        d, n, k, r, c, sigma, own = self.d, self.n, self.k, self.r, self.c, self.sigma, self.own
        lam = lam * k / n + sigma**2 * k
        delta = (((k - 2) * r + own) * d + lam) * (d * own + lam) - (k - 1) * (r * d) ** 2
        gamma = ((d * own + lam) * c / (k - 1) - r * d * (1 - c)) / delta
        zeta = (-c * r * d + (1 - c) * (((k - 2) * r + own) * d + lam)) / delta
        apart = (self.s - self.t) * np.sqrt(n * k) / (n * lam + sigma**2 * d * k)
        square = 2 * d * (zeta - gamma) ** 2 * (own - r) + 2 * apart**2 * sigma**2 * d
        return d * (zeta - gamma) * (1 - r) / (sigma * np.sqrt(square))

    def xi(self, g):
        n, k, r, own = self.n, self.k, self.r, self.own
        means = (k - 1) * g[0] ** 2 * (own + (k - 2) * r) + g[1] ** 2 * own
        rest = 2 * g[0] * g[1] * (k - 1) * r + (own - 1) * (g[2] ** 2 + g[3] ** 2)
        return n / k * np.sqrt(means + rest)

    def omega(self, g):
        """Another class has the same γ, with its own mean's place and γ₃, γ₄ exchanged."""
        apart = (g[0] - g[1]) ** 2 * (self.own - self.r) + (self.own - 1) * (g[2] - g[3]) ** 2
        return 1 - (self.n / self.k) ** 2 * apart / self.xi(g) ** 2

    def maximise(self, term):
        """The γ that maximises term(Ξ) plus the bracket that both theorems share."""
        linear = np.array([self.c, 1 - self.c, self.s, self.t])
        square = np.array([self.k - 1, 1, 1, 1]) / 4

        def loss(g):
            return linear @ g + square @ g**2 - term(self.xi(g)) * self.k / self.n

        best = minimize(loss, np.full(4, 0.1), jac="3-point", options={"gtol": 1e-9})
        return best.x, -best.fun * self.n / self.k

    def integral(self, g, f, first, second):
        omega = self.omega(g)

        def weighted(y, x):
            return f(x, y) * np.exp(-(x * x + y * y - 2 * omega * x * y) / (2 * (1 - omega**2)))

        value = dblquad(weighted, *first, *second, epsabs=1e-11, epsrel=1e-6)[0]
        return value / (np.pi * np.sqrt(1 - omega**2))

    def signal(self, g):
        return self.n * np.sqrt(self.d) * (1 - self.r) * (g[0] - g[1]) / (self.k * self.sigma)

    def lasso(self, lam):
        """Theorem F.3: the margin and R."""

        def term(xi):
            tail = (xi**2 + lam**2) * 2 * norm.sf(lam / xi)
            return self.d * (2 * xi * lam * norm.pdf(lam / xi) - tail) / (4 * self.rho)

        g, _ = self.maximise(term)
        t = lam / self.xi(g)
        square = (
            self.integral(g, lambda x, y: (x - y) ** 2, (t, FAR), (t, FAR))
            + 2 * self.integral(g, lambda x, y: (x - t) ** 2, (t, FAR), (-t, t))
            + self.integral(g, lambda x, y: (x - y - 2 * t) ** 2, (t, FAR), (-FAR, -t))
        )
        R = 2 * norm.sf(t)
        return self.signal(g) * R / (self.xi(g) * np.sqrt(square)), R

    def max_norm(self, lam):
        """Theorem H.1: the margin and R."""
        d, rho = self.d, self.rho

        def inner(delta):
            def term(xi):
                t = 2 * rho * delta / (xi * lam)
                R = 2 * norm.sf(t)
                held = d * rho * delta**2 * R / lam**2 - d * delta * xi * norm.pdf(t) / lam
                return delta + held - (1 - R) * d * xi**2 / (4 * rho)

            return self.maximise(term)

        bounds = (0, self.n / self.k)
        delta = minimize_scalar(lambda x: inner(x)[1], bounds=bounds, method="bounded").x
        g, _ = inner(delta)
        t, unit = 2 * rho * delta / (self.xi(g) * lam), (self.xi(g) / rho) ** 2
        square = (
            unit / 8 * self.integral(g, lambda x, y: (x - y) ** 2, (-t, t), (-t, t))
            + 4 * (delta / lam) ** 2 * self.integral(g, lambda x, y: 1, (-FAR, -t), (t, FAR))
            + unit / 4 * self.integral(g, lambda x, y: (x + t) ** 2, (-t, t), (-FAR, -t))
            + unit / 4 * self.integral(g, lambda x, y: (x - t) ** 2, (-t, t), (t, FAR))
        )
        R = 2 * norm.sf(t)
        return self.signal(g) * (1 - R) / (2 * rho * np.sqrt(square)), R


def ours(mixture, penalty, lam):
    columns = columns_of(**mixture, penalty=penalty, lambdas=[lam], theory="paper")
    return [column[0] for name, column in columns.items() if name not in ("lambda", "error")]


@pytest.mark.parametrize("mixture", MIXTURES)
@pytest.mark.parametrize("lam", [1e-3, 100, 1e4, 1e7])
def test_theorem_4_3(mixture, lam):
    assert ours(mixture, "l2", lam) == pytest.approx([Printed(**mixture).ridge(lam)], rel=1e-10)


@pytest.mark.parametrize("mixture", MIXTURES)
@pytest.mark.parametrize("lam", [1, 30, 300])
def test_theorem_4_4(mixture, lam):
    assert ours(mixture, "l1", lam) == pytest.approx(Printed(**mixture).lasso(lam), rel=1e-5)


@pytest.mark.parametrize("mixture", MIXTURES)
@pytest.mark.parametrize("lam", [300, 1e4])
def test_theorem_4_6(mixture, lam):
    assert ours(mixture, "linf", lam) == pytest.approx(Printed(**mixture).max_norm(lam), rel=1e-4)
