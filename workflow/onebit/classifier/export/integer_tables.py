"""A model's numbers in fixed point, scaled so that no input can overflow 32 bits.

A row of weights meets a value v = (q·multiplier >> shift) − offset, which saturates at ±limit.
Each step is bounded by construction, whatever the 16-bit input q:

- |q| ≤ 2¹⁵ and multiplier < 2¹⁵, and |offset| ≤ 2³⁰, so v is within 2³¹ before it saturates.
- limit is 2³⁰ over the largest sum of a class's absolute weights, so a class's sum is within 2³⁰.
- A class's scale is below 1 and its bias below 2³⁰, so its score is within 2³¹.
- The inputs of random features saturate at 2²⁹ over their number. Twice the sum of some, less the
  sum of all, plus a bias within 2¹⁵ and 2²⁷ for rounding, is then within 2³¹. The random feature
  itself saturates at the limit.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onebit.classifier.export.integer_inputs import HEADROOM, IntegerInputs, power_above
from onebit.classifier.model import Model
from onebit.classifier.packing import Arrays, one_if_equal, unpack, unpack_scales
from onebit.classifier.ranges import INT16
from onebit.common.arrays import Floats, Integers
from onebit.errors import InputError

FRACTION_BITS = 15  # of a class's scale, of a weight that was a float, and of a random bias
SHIFT_BITS = 5  # the low bits of a gain hold its shift, and the others its mantissa
_ONE = 2**FRACTION_BITS
_LARGEST_SUM = 2**30
_LARGEST_GAIN = 2**14  # leaves room for its mantissa to be rounded up
_MOST_HIDDEN_SHIFT = 28
_LEAST_LIMIT = 2**8
_AMPLE_STEPS = 2**15  # of v, from the centre to the end of the widest training range
_FAR_CENTRE = 16  # radii; a whole feature that far from 0 is centred, to keep its precision


@dataclass(frozen=True)
class IntegerTables:
    """`arrays` are the header's tables, and `weights` its weights, unpacked.

    With no `levels`, a weight is a fraction of 2¹⁵. A score of 1 is `score_step` of the model's.
    An input saturates at `input_limit`. A random feature has `fraction_bits`, then loses
    `hidden_shift` of them, and saturates at `limit`.
    """

    arrays: Arrays
    weights: Integers
    levels: int
    score_step: float
    limit: int
    input_limit: int
    fraction_bits: int = 0
    hidden_shift: int = 0


class _Weights(NamedTuple):
    """The model's weights are about `whole` times both scales, and times `score_scale`."""

    arrays: Arrays
    whole: Integers
    levels: int
    row_scale: Floats
    class_scale: Floats
    score_scale: float
    limit: int


def integer_tables(model: Model, inputs: IntegerInputs) -> IntegerTables:
    # Random features have no gains that could hold a scale for each row.
    if model.levels and not (model.hidden and "feature_scale" in model.tables):
        weights = _from_levels(model)
    else:
        weights = _from_floats(model)
    if model.hidden:
        return _with_random_features(model, inputs, weights)
    return _linear(model, inputs, weights)


def level_spacing(levels: int) -> int:
    """An even number of levels are halves, so C works with twice their values."""
    return 1 if levels % 2 else 2


def unpack_gains(gains: NDArray) -> tuple[Integers, Integers]:
    """The multipliers, from 2¹⁴ to under 2¹⁵, and the shifts."""
    bits = 8 * gains.itemsize - SHIFT_BITS
    stored = gains.astype(np.int64)
    multipliers = ((stored >> SHIFT_BITS) + 2**bits) << (14 - bits)
    return multipliers, stored % 2**SHIFT_BITS


def _pack_gains(gains: Floats) -> NDArray:
    """In one byte each if that is exact, and otherwise in two."""
    gains = gains.clip(2.0**-17, _LARGEST_GAIN)
    mantissas, _ = np.frexp(gains)
    dtype = np.dtype(np.uint16 if np.any(16 * mantissas % 1) else np.uint8)
    bits = 8 * dtype.itemsize - SHIFT_BITS
    spacing = power_above(gains) / 2 ** (bits + 1)
    mantissas, exponents = np.frexp(np.rint(gains / spacing) * spacing)
    fractions = (2 * mantissas - 1) * 2**bits
    return one_if_equal((fractions * 2**SHIFT_BITS + 15 - exponents).astype(dtype))


def _limit(total: float, count: int) -> int:
    """How large each of `count` terms may be."""
    limit = int(total) // max(int(count), 1)
    if limit < _LEAST_LIMIT:
        raise InputError("The model has too many weights for sums of 32 bits. Fit a smaller one.")
    return min(limit, _LARGEST_SUM // 2)


def _from_levels(model: Model) -> _Weights:
    tables = model.tables
    places = model.places
    spacing = level_spacing(model.levels)
    whole = np.zeros(model.shape, np.int64)
    whole.flat[places] = spacing * unpack(tables["values"], len(places), model.levels)
    row_scale = unpack_scales(tables.get("feature_scale", np.ones(1))).astype(float)
    class_scale = unpack_scales(tables["class_scale"]).astype(float) / spacing
    top = float(power_above(np.abs(class_scale).max()))
    fractions = _fractions(class_scale / top)
    return _Weights(
        arrays={"values": tables["values"], "class_scale": fractions},
        whole=whole,
        levels=model.levels,
        row_scale=np.broadcast_to(row_scale, len(whole)),
        class_scale=fractions / _ONE,
        score_scale=top,
        limit=_limit(_LARGEST_SUM, np.abs(whole).sum(axis=0).max()),
    )


def _from_floats(model: Model) -> _Weights:
    W = model.weights
    row_scale = power_above(np.abs(W).max(axis=1))
    if model.hidden or model.takes_sparse_rows:  # these have no gain for each row
        row_scale[:] = power_above(np.abs(W).max())
    whole = _fractions(W / row_scale[:, None])
    return _Weights(
        arrays={"values": whole.flat[model.places]},
        whole=whole.astype(np.int64),
        levels=0,
        row_scale=row_scale,
        class_scale=np.full(W.shape[1], 1 / _ONE),
        score_scale=1.0,
        limit=_limit(_LARGEST_SUM, np.count_nonzero(whole, axis=0).max()),
    )


def _fractions(values: Floats) -> NDArray[np.int16]:
    return np.rint(values * _ONE).clip(-INT16.max, INT16.max).astype(np.int16)


def _within(values: Floats, limit: int) -> NDArray[np.int32]:
    return np.rint(values).clip(-limit, limit).astype(np.int32)


def _linear(model: Model, inputs: IntegerInputs, weights: _Weights) -> IntegerTables:
    used = model.used
    centre = inputs.centre[used]
    radius = inputs.radius[used]
    counts = weights.whole.any(axis=1)
    gains = weights.row_scale * inputs.step[used]
    # A row of zeros may have any gain, and one like the others' may save the table.
    gains = np.where(counts, gains, gains[counts].max(initial=0))

    is_centred = bool(np.any((np.abs(centre) > _FAR_CENTRE * radius) & (radius > 0)))
    origin = centre if is_centred else np.zeros(len(used))
    reach = gains * (np.abs(centre - origin) + HEADROOM * radius)
    at_origin = (inputs.offset[used] + inputs.step[used] * origin) @ model.weights
    at_origin += model.tables["bias"]
    unit = power_above(
        max(
            reach.max() / weights.limit,
            gains.max() / _LARGEST_GAIN,
            _unit_for_biases(at_origin, weights),
        )
    )
    # If precision is to spare, let no input saturate. A compiler then drops the comparisons.
    unsaturated = power_above((gains * (np.abs(origin) - INT16.min)).max() / weights.limit)
    if (gains * radius).max() >= _AMPLE_STEPS * unsaturated:
        unit = max(unit, unsaturated)
    arrays, at_centre = _input_tables(
        model, inputs, gains / unit, (centre - origin) * gains / unit, is_centred, weights.limit
    )

    # The biases make the scores right at the centre, for the weights as they were rounded.
    score_step = float(unit * weights.score_scale)
    wanted = (inputs.offset[used] + inputs.step[used] * centre) @ model.weights
    wanted += model.tables["bias"]
    reached = at_centre @ weights.whole * weights.class_scale
    arrays["bias"] = _within(wanted / score_step - reached, _LARGEST_SUM - 1)
    return _assembled(model, weights, arrays, score_step)


def _with_random_features(model: Model, inputs: IntegerInputs, weights: _Weights) -> IntegerTables:
    used = model.used
    tables = model.tables
    input_limit = _limit(_LARGEST_SUM / 2, len(used))
    gains = tables["input_scale"] * inputs.step[used]
    middle = inputs.offset[used] + inputs.step[used] * inputs.centre[used]
    at_centre = (middle - tables["input_offset"]) * tables["input_scale"]
    reach = np.abs(at_centre) + HEADROOM * gains * inputs.radius[used]
    unit = power_above(max(reach.max() / input_limit, gains.max() / _LARGEST_GAIN, 0.5 / _ONE))
    if unit > 1:
        raise InputError("The features' ranges are too wide for random features in 32 bits.")
    arrays, _ = _input_tables(model, inputs, gains / unit, at_centre / unit, True, input_limit)

    # Inputs add up with random signs, so a feature is about as large as their norm.
    hidden_reach = 1 + np.linalg.norm(reach)
    row_scale = weights.row_scale[0]
    bias = tables["bias"].astype(float)
    least_unit = max(hidden_reach / weights.limit, _unit_for_biases(bias, weights) / row_scale)
    hidden_shift = int(np.log2(power_above(least_unit) / unit).clip(0, _MOST_HIDDEN_SHIFT))
    score_step = float(unit * 2**hidden_shift * row_scale * weights.score_scale)
    arrays["bias"] = _within(bias / score_step, _LARGEST_SUM - 1)
    return replace(
        _assembled(model, weights, arrays, score_step),
        input_limit=input_limit,
        fraction_bits=-int(np.log2(unit)),
        hidden_shift=hidden_shift,
    )


def _unit_for_biases(biases: Floats, weights: _Weights) -> float:
    return 2 * float(np.abs(biases).max()) / weights.score_scale / _LARGEST_SUM


def _input_tables(
    model: Model,
    inputs: IntegerInputs,
    gains: Floats,
    at_centre: Floats,
    has_offsets: bool,
    limit: int,
) -> tuple[Arrays, Floats]:
    """Tables that give v these gains and, with offsets, these values at the inputs' centres.

    Also returns the values there that the rounded tables give.
    """
    used = model.used
    centre = inputs.centre[used]
    arrays = {"gain": _pack_gains(gains)}
    multipliers, shifts = unpack_gains(arrays["gain"])
    rounded = np.broadcast_to(np.ldexp(multipliers, -shifts), len(used))
    offsets = np.zeros(len(used), np.int32)
    if has_offsets:
        exact = rounded * centre - at_centre
        # Rounding must not turn one shared offset into a table.
        if np.ptp(exact) < 1 + np.ptp((rounded - gains) * centre):
            exact[:] = exact.mean()
        offsets = _within(exact, _LARGEST_SUM)
        arrays["offset"] = one_if_equal(offsets)
    if "fill" in model.tables:
        filled = model.tables["filled"]
        rows = np.searchsorted(used, filled)
        q = (model.tables["fill"] - inputs.offset[filled]) / inputs.step[filled]
        arrays["fill"] = _within(q * rounded[rows] - offsets[rows], limit)
    return arrays, rounded * centre - offsets


def _assembled(model: Model, weights: _Weights, arrays: Arrays, score_step: float) -> IntegerTables:
    """With those of the model's tables that are integers already."""
    names = ("indices", "blocks", "used", "seed", "filled", "flagged")
    kept = {name: model.tables[name] for name in names if name in model.tables}
    return IntegerTables(
        arrays=kept | weights.arrays | arrays,
        weights=weights.whole,
        levels=weights.levels,
        score_step=score_step,
        limit=weights.limit,
        input_limit=weights.limit,
    )
