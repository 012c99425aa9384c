"""The chance that some rival outscores the true class: a Gaussian orthant probability (eq. 8).

`centre[ℓ, j]` is the mean score of column j on class ℓ, and `distance[i, j]` the standard
deviation of the difference of two scores. Both estimators start from a rival's own rare event,
so their relative accuracy holds in the tails.
"""

import math

import numpy as np

from onebit.common.arrays import Floats, Integers
from onebit.common.jit import inlined, kernel

# Columns this close, relative to their length, differ only by round-off.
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
def _rough_tail(x: float) -> float:
    """`_tail` to 1.5e-7, in arithmetic that can be vectorised (Abramowitz and Stegun, 26.2.19)."""
    a = abs(x)
    high = 0.0000380036 + a * (0.0000488906 + a * 0.000005383)
    series = 1 + a * (0.049867347 + a * (0.0211410061 + a * (0.0032776263 + a * high)))
    for _ in range(4):
        series *= series
    return 0.5 / series if x > 0 else 1 - 0.5 / series


@inlined
def _rough_log(x: float) -> float:
    """The logarithm to 1e-6, from the exponent and a series in the rest; it too is vectorised."""
    bits = np.float64(x).view(np.int64)
    rest = np.int64(bits & (2**52 - 1) | 1023 << 52).view(np.float64)
    s = (rest - 1) / (rest + 1)
    series = 2 + s * s * (2 / 3 + s * s * (2 / 5 + s * s * (2 / 7 + s * s * (2 / 9))))
    return float(((bits >> 52) - 1023) * math.log(2) + s * series)


@inlined
def _tail_point(p: float) -> float:
    """The inverse of `_tail`, to 4.5e-4 (Abramowitz and Stegun, 26.2.23)."""
    t = math.sqrt(-2 * _rough_log(max(min(p, 1 - p), 1e-307)))
    above = 2.515517 + t * (0.802853 + t * 0.010328)
    below = 1 + t * (1.432788 + t * (0.189269 + t * 0.001308))
    return math.copysign(1.0, 0.5 - p) * (t - above / below)


@kernel
def distances(columns: Floats) -> tuple[Floats, Integers, Floats]:
    """For each matrix of `columns` (L, k, d): the distances between its rows, the first row that
    equals each, and the unit of those distances, which keeps their squares within range."""
    count, k, d = columns.shape
    distance = np.zeros((count, k, k))
    group = np.empty((count, k), np.int64)
    unit = np.empty(count)
    for at in range(count):
        rows = columns[at]
        flat = rows.reshape(-1)
        total = 1e-300
        for place in range(k * d):
            total += abs(flat[place])
        unit[at] = total
        scale = 1 / total
        # Most weights need no scaling, and their distances are summed faster without it.
        if not 1e-100 < total < 1e100:
            rows = (flat * scale).reshape(k, d)
            scale = 1.0
        for i in range(k):
            group[at, i] = i
            length = 0.0
            for axis in range(d):
                length += rows[i, axis] ** 2
            for j in range(i):
                apart = 0.0
                for axis in range(d):
                    apart += (rows[i, axis] - rows[j, axis]) ** 2
                distance[at, i, j] = distance[at, j, i] = math.sqrt(apart) * scale
                if apart <= _TIE**2 * length:
                    group[at, i] = group[at, j]
    return distance, group, unit


@inlined
def _rivals(
    centre: Floats, distance: Floats, group: Integers, own: int, rivals: Integers, margins: Floats
) -> int:
    """List the distinct columns that class `own` must beat and its margins, least first."""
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
    return count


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
def _first_to_win(
    chance: float, last: int, margins: Floats, factor: Floats, points: Floats, work: Floats
) -> float:
    """Genz's method: given that rival `last` wins (`chance`), how often those before it lose.

    Each row of `work` runs over the points, which are innermost so that they are vectorised.
    """
    count = points.shape[1]
    room = work[-2]
    weight = work[-1]
    for p in range(count):
        work[0, p] = _tail_point(chance * points[0, p])
        weight[p] = 1.0
    for row in range(1, last + 1):
        margin = margins[row - 1]
        scale = 1 / factor[row, row]
        for p in range(count):
            room[p] = margin
        for earlier in range(row):
            slope = factor[row, earlier]
            for p in range(count):
                room[p] -= slope * work[earlier, p]
        for p in range(count):
            room[p] = _rough_tail(-room[p] * scale)
            weight[p] *= room[p]
        if row < last:
            for p in range(count):
                work[row, p] = -_tail_point(room[p] * points[row, p])
    total = 0.0
    for p in range(count):
        total += weight[p]
    return total / count


@kernel
def beaten_by_conditioning(
    centres: Floats, distances: Floats, groups: Integers, lattice: Floats, classes: Integers
) -> Floats:
    """For these classes, the sum over rivals of the chance that it is the first in line to win."""
    k = groups.shape[1]
    beaten = np.zeros(groups.shape)
    rivals = np.empty(k, np.int64)
    margins = np.empty(k)
    factor = np.empty((k, k))
    work = np.empty((k + 2, lattice.shape[2]))
    for at in range(len(groups)):
        for own in classes:
            for j in range(_rivals(centres[at], distances[at], groups[at], own, rivals, margins)):
                chance = _tail(margins[j])
                if j > 0 and chance > _NEGLIGIBLE * beaten[at, own]:
                    _cholesky(distances[at], own, rivals, j, factor)
                    chance *= _first_to_win(chance, j, margins, factor, lattice[own], work)
                beaten[at, own] = min(beaten[at, own] + chance, 1.0)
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
    total = 0.0
    passed = 0.0  # the chances of the rivals so far
    taken = 0  # the samples that they have used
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
    listed = np.empty(k, np.int64)
    margins = np.empty(k)
    for own in classes:
        rivals = listed[: _rivals(centre, distance, group, own, listed, margins)]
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
