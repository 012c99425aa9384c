"""Certified minimisers of a loss plus λ f(w), for every class and a grid of λ."""

from onebit.solvers.solve import Solution, solve_path

__all__ = ["Solution", "solve_path"]
