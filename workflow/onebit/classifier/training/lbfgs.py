"""Preconditioned L-BFGS in float32, with a backtracking line search.

SciPy's L-BFGS-B reaches the same test errors, and on dense features it is about as fast. But it
keeps its history in float64, and its own work for each parameter doubles the time of a fit where
the parameters are many and the loss is cheap, as with sparse text features.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from onebit.classifier.training.weights import Float32s

Objective = Callable[[Float32s], tuple[float, Float32s]]  # gives its value and gradient

_MEMORY = 8
_MOST_STEPS = 40
_FIRST_LENGTH = 0.3
_BACKTRACKS = 12
_BACKTRACK_FACTOR = 0.3
_ARMIJO = 1e-4  # the share of the predicted decrease that a step must achieve


class _Pair(NamedTuple):
    """A step s, the change y of the gradient over it, y preconditioned, and sᵀy."""

    s: Float32s
    y: Float32s
    preconditioned_y: Float32s
    curvature: float


def minimise(
    objective: Objective,
    precondition: Callable[[Float32s], Float32s],
    x: Float32s,
    tolerance: float,
) -> Float32s:
    """Stop once the last step and the next together lower the value by less than this share.

    `precondition` multiplies a vector by an estimate of the inverse Hessian.
    """
    value, gradient = objective(x)
    preconditioned = precondition(gradient)
    pairs: deque[_Pair] = deque(maxlen=_MEMORY)
    length = _FIRST_LENGTH
    last_decrease = 0.0
    for count in range(_MOST_STEPS):
        step = _two_loop_step(gradient, preconditioned, pairs, length)
        next_decrease = -float(gradient @ step) / 2
        if count > 1 and last_decrease + next_decrease < tolerance * value:
            return x + step

        accepted = _backtrack(objective, x, value, gradient, step)
        if accepted is None:
            break
        step, new_value, new_gradient = accepted
        new_preconditioned = precondition(new_gradient)

        y = new_gradient - gradient
        pair = _Pair(step, y, new_preconditioned - preconditioned, float(step @ y))
        y_norm_squared = float(y @ pair.preconditioned_y)
        # Skip a pair with no positive curvature, which a loss that is not convex can give.
        if pair.curvature > 1e-12 and y_norm_squared > 0:
            pairs.append(pair)
            length = pair.curvature / y_norm_squared

        x = x + step
        last_decrease = value - new_value
        value = new_value
        gradient = new_gradient
        preconditioned = new_preconditioned
    return x


def _two_loop_step(
    gradient: Float32s, preconditioned: Float32s, pairs: Sequence[_Pair], length: float
) -> Float32s:
    """The quasi-Newton step, by the two-loop recursion.

    The preconditioner is linear, so the first loop updates the preconditioned vector alongside the
    plain one. That saves applying it again between the loops.
    """
    descent = -gradient
    step = -preconditioned
    coefficients = []
    for pair in reversed(pairs):
        coefficient = float(pair.s @ descent) / pair.curvature
        descent -= coefficient * pair.y
        step -= coefficient * pair.preconditioned_y
        coefficients.append(coefficient)
    step *= length
    for pair, coefficient in zip(pairs, reversed(coefficients), strict=True):
        step += (coefficient - float(pair.y @ step) / pair.curvature) * pair.s
    return step


def _backtrack(
    objective: Objective, x: Float32s, value: float, gradient: Float32s, step: Float32s
) -> tuple[Float32s, float, Float32s] | None:
    """Shorten the step until it lowers the value enough. Gives it, the value and the gradient."""
    for _ in range(_BACKTRACKS):
        new_value, new_gradient = objective(x + step)
        if new_value <= value + _ARMIJO * float(gradient @ step):
            return step, new_value, new_gradient
        step = step * _BACKTRACK_FACTOR
    return None
