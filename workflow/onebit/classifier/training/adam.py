"""The Adam optimiser, in float32 and in place, with a learning rate for each parameter."""

import numpy as np

from onebit.classifier.training.weights import Float32s


class Adam:
    """`x` is a copy of the start, which each step changes. A `rate` of 0 freezes a parameter."""

    def __init__(self, start: Float32s, rate: Float32s) -> None:
        self.x = np.array(start, np.float32)
        self.rate = rate
        # This is ten times the gradient's moving mean, which saves a product in each step.
        self._momentum = np.zeros_like(self.x)
        self.mean_square = np.zeros_like(self.x)
        self._steps = 0

    def step(self, gradient: Float32s, rate_factor: float) -> None:
        self._steps += 1
        self._momentum *= 0.9
        self._momentum += gradient

        # A plain mean for the first hundred steps, so that it needs no correction for its start.
        work = gradient * gradient
        work -= self.mean_square
        work *= max(0.01, 1 / self._steps)
        self.mean_square += work

        # x −= rate · mean / √mean_square, with no new array.
        np.sqrt(self.mean_square, out=work)
        work += 1e-9
        np.divide(self._momentum, work, out=work)
        work *= self.rate
        work *= rate_factor / 10
        self.x -= work
