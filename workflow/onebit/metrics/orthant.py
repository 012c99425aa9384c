"""The chance that some rival outscores the true class: a Gaussian orthant probability (eq. 8).

`centre[ℓ, j]` is the mean score of column j on class ℓ, and `distance[i, j]` the standard
deviation of the difference of two scores. Both estimators start from a rival's own rare event,
so their relative accuracy holds in the tails.
"""

import math

import numpy as np

from onebit.common.arrays import Floats, Integers
from onebit.common.jit import inlined, kernel

# Columns this close, relative to their length, differ only by the round-off of their QR factor.
_TIE = 1e-13
# A singular covariance gets this much variance, which turns Φ into the step that it should be.
_LEAST_VARIANCE = 1e-12
_NEGLIGIBLE = 1e-6
# Above this sum of the rivals' chances, errors are common enough to be counted directly.
_COMMON = 0.4
_RARE_STRIDE = 8
_GOLDEN = (math.sqrt(5) - 1) / 2


@inlined
def _tail(x: float) -> float:
    return 0.5 * math.erfc(x * math.sqrt(0.5))


@inlined
def _tail_point(p: float) -> float:
    """The inverse of `_tail`, to 4.5e-4 (Abramowitz and Stegun, 26.2.23)."""
    t = math.sqrt(-2 * math.log(max(min(p, 1 - p), 1e-320)))
    above = 2.515517 + t * (0.802853 + t * 0.010328)
    below = 1 + t * (1.432788 + t * (0.189269 + t * 0.001308))
    return math.copysign(1.0, 0.5 - p) * (t - above / below)


@kernel
def distances(columns: Floats) -> tuple[Floats, Integers]:
    """Distances between the rows of `columns`, and for each row the first that equals it."""
    k, rank = columns.shape
    distance = np.zeros((k, k))
    group = np.empty(k, np.int64)
    for i in range(k):
        group[i] = i
        for j in range(i):
            apart = length = 0.0
            for axis in range(rank):
                apart += (columns[i, axis] - columns[j, axis]) ** 2
                length += columns[i, axis] ** 2
            distance[i, j] = distance[j, i] = math.sqrt(apart)
            if apart <= _TIE**2 * length:
                group[i] = group[j]
    return distance, group


@inlined
def _rivals(centre: Floats, distance: Floats, group: Integers, own: int) -> tuple[Integers, Floats]:
    """The distinct columns that class `own` must beat and its margins over them, least first."""
    rivals = np.empty(len(group), np.int64)
    margins = np.empty(len(group))
    count = 0
    for j in range(len(group)):
        if group[j] == j and j != group[own]:
            margin = (centre[own, own] - centre[own, j]) / distance[own, j]
            place = count
            while place > 0 and margins[place - 1] > margin:
                rivals[place], margins[place] = rivals[place - 1], margins[place - 1]
                place -= 1
            rivals[place], margins[place] = j, margin
            count += 1
    return rivals[:count], margins[:count]


@inlined
def _covariance(distance: Floats, own: int, i: int, j: int) -> float:
    """The covariance of the leads of rivals i and j over `own`, by the law of cosines."""
    return (distance[own, i] ** 2 + distance[own, j] ** 2 - distance[i, j] ** 2) / 2


@inlined
def _cholesky(distance: Floats, own: int, rivals: Integers, last: int, factor: Floats) -> None:
    """Factor the correlations of the leads of rivals last, 0, 1, …, last − 1, in that order."""
    for row in range(last + 1):
        i = rivals[row - 1 if row else last]
        for column in range(row + 1):
            j = rivals[column - 1 if column else last]
            rest = _covariance(distance, own, i, j) / (distance[own, i] * distance[own, j])
            for earlier in range(column):
                rest -= factor[row, earlier] * factor[column, earlier]
            if column < row:
                factor[row, column] = min(max(rest / factor[column, column], -1.0), 1.0)
            else:
                factor[row, row] = math.sqrt(max(rest, _LEAST_VARIANCE))


@inlined
def _first_to_win(chance: float, margins: Floats, factor: Floats, points: Floats) -> float:
    """Genz's method: given that a rival wins (`chance`), how often those with `margins` lose."""
    normals = np.empty((len(margins), len(points)))
    weight = np.ones(len(points))
    for p in range(len(points)):
        normals[0, p] = _tail_point(chance * points[p, 0])
    # The points are innermost because they are independent, so their evaluations overlap.
    for row in range(1, len(margins) + 1):
        for p in range(len(points)):
            room = margins[row - 1]
            for earlier in range(row):
                room -= factor[row, earlier] * normals[earlier, p]
            loses = _tail(-room / factor[row, row])
            weight[p] *= loses
            if row < len(margins):
                normals[row, p] = -_tail_point(loses * points[p, row])
    return weight.sum() / len(points)


@kernel
def beaten_by_conditioning(
    centre: Floats, distance: Floats, group: Integers, lattice: Floats, classes: Integers
) -> Floats:
    """For these classes, the sum over rivals of the chance that it is the first in line to win."""
    k = len(group)
    beaten = np.zeros(k)
    factor = np.empty((k, k))
    for own in classes:
        rivals, margins = _rivals(centre, distance, group, own)
        for j in range(len(rivals)):
            chance = _tail(margins[j])
            if j > 0 and chance > _NEGLIGIBLE * beaten[own]:
                _cholesky(distance, own, rivals, j, factor)
                chance *= _first_to_win(chance, margins[:j], factor, lattice[own])
            beaten[own] = min(beaten[own] + chance, 1.0)
    return beaten


@inlined
def _count_defeats(lead: Floats, own: int, noise: Floats) -> float:
    """The share of the rows of `noise` in which some rival makes up its `lead`."""
    defeats = 0
    for row in range(len(noise)):
        winners = 0
        for i in range(len(lead)):
            winners += noise[row, i] - noise[row, own] > lead[i]
        defeats += winners > 0
    return defeats / len(noise)


@inlined
def _mean_inverse_winners(
    lead: Floats, own: int, noise: Floats, distance: Floats, rivals: Integers, chances: Floats
) -> float:
    """E[1 / number of winners], when a rival drawn by its chance is made to win."""
    count = len(noise) // _RARE_STRIDE
    slope = np.empty(len(lead))
    whole = chances.sum()
    total, passed, taken = 0.0, 0.0, 0
    for place, j in enumerate(rivals):
        passed += chances[place]
        stop = min(int(count * (passed / whole) + (own * _GOLDEN) % 1), count)
        if stop == taken:
            continue
        for i in range(len(lead)):
            slope[i] = _covariance(distance, own, i, j) / distance[own, j] ** 2
        for sample in range(taken, stop):
            row = (own * count + sample) % len(noise)
            depth = ((own * count + sample + 1) * _GOLDEN) % 1
            forced = distance[own, j] * _tail_point(chances[place] * depth)
            push = max(forced, lead[j] + 1e-9 * distance[own, j]) - noise[row, j] + noise[row, own]
            winners = 0
            for i in range(len(lead)):
                winners += noise[row, i] - noise[row, own] + slope[i] * push > lead[i]
            total += 1 / max(winners, 1)
        taken = stop
    return total / taken


@kernel
def beaten_by_sampling(
    centre: Floats, distance: Floats, group: Integers, noise: Floats, classes: Integers
) -> Floats:
    """For these classes, by importance sampling of the union: P(∪) = ΣP(j wins)·E[1 / winners]."""
    k = len(group)
    beaten = np.zeros(k)
    for own in classes:
        rivals, margins = _rivals(centre, distance, group, own)
        lead = np.full(k, np.inf)
        chances = np.empty(len(rivals))
        for place, j in enumerate(rivals):
            lead[j] = centre[own, own] - centre[own, j]
            chances[place] = _tail(margins[place])
        bound = chances.sum()
        if bound > _COMMON:
            beaten[own] = _count_defeats(lead, own, noise)
        elif bound > 0:
            beaten[own] = bound * _mean_inverse_winners(lead, own, noise, distance, rivals, chances)
    return beaten
