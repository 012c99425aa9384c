"""Gross faults in the simulation must break every claim that reads what they change."""

import numpy as np
import pytest

from onebit.paper.evidence import Evidence, Key
from verdicts import CLAIMS, VERDICTS, stored_evidence

pytestmark = pytest.mark.xdist_group("criteria")

_DENSE = {"nonzero_share": 1.0, "boundary_share": 1e-3}


def changed_errors(change, penalty=None):
    def spoil(curves, key, values):
        if key.quantity.startswith("error") and penalty in (None, key.penalty):
            return change(values, np.random.default_rng(list(str(key).encode())))
        return None

    return spoil


def swapped(*pair):
    """Each gets the other's results, from the smallest λ of its grid to the largest."""

    def spoil(curves, key, values):
        if key.penalty not in pair:
            return None
        other = key._replace(penalty=pair[pair.index(key.penalty) - 1])
        if other._replace(quantity="error") not in curves:
            return None
        if key.quantity in _DENSE:
            return np.full(len(values), _DENSE[key.quantity])
        theirs = curves.get(other, curves[other._replace(quantity="error")])
        return theirs[np.linspace(0, len(theirs) - 1, len(values)).round().astype(int)]

    return spoil


def tenfold_share(curves, key, values):
    return np.minimum(10 * values, 1) if key.quantity == "nonzero_share" else None


FAULTS = {
    "errors of 0": changed_errors(lambda values, _: 0 * values),
    "errors of 80%": changed_errors(lambda values, _: 0 * values + 0.8),
    "errors near 80%": changed_errors(lambda values, rng: rng.normal(0.8, 1e-3, len(values))),
    "errors shuffled over λ": changed_errors(lambda values, rng: rng.permutation(values)),
    "ridge 50 points worse": changed_errors(lambda values, _: np.minimum(values + 0.5, 1), "l2"),
    "l2 and l1 swapped": swapped("l2", "l1"),
    "l2 and linf swapped": swapped("l2", "linf"),
    "l1 and linf swapped": swapped("l1", "linf"),
    "ten times the non-zeros": tenfold_share,
}
# Every other claim fails outright. Eq. 10 links any classifier's error with its margin, so it may
# stay true when both are swapped.
NOT_REFUTED = {
    "l2 and l1 swapped": dict.fromkeys(
        ["one_bit_near_ridge", "lower_bound", "q_k"], "inconclusive"
    ),
    "l2 and linf swapped": {"q_k": "holds"},
    "errors near 80%": {"recovery_mnist": "inconclusive"},
}


def spoilt(fault):
    """The evidence with this fault, and the keys of the curves that it changes."""
    stored = stored_evidence()
    table = stored.curves.copy()
    positions = table.groupby(list(Key._fields)).indices
    changed = set()
    # The other faults leave the standard errors as they were, which makes them harder to see.
    for column in ("value", "stderr") if "swapped" in fault else ("value",):
        values = table[column].to_numpy().copy()
        curves = {Key(*key): values[rows] for key, rows in positions.items() if "simulation" in key}
        for key, before in curves.items():
            after = FAULTS[fault](curves, key, before)
            if after is not None:
                is_constant = key.quantity in _DENSE and column == "stderr"
                values[positions[key]] = 0 if is_constant else after
                changed.add(key)
        table[column] = values
    return Evidence(table, stored.published, stored.reductions), changed


@pytest.fixture(scope="module")
def read_by():
    return curves_read()


def curves_read():
    """For each claim that does not fail anyway, the curves that it reads."""
    read = {}
    for name, claim in CLAIMS.items():
        if VERDICTS[name] != "does not hold":
            evidence = stored_evidence().unused()
            for condition in claim.conditions:
                condition.measure(evidence)
            read[name] = set(evidence.used)
    return read


def verdicts_after(fault, read_by):
    evidence, changed = spoilt(fault)
    about = [name for name, keys in read_by.items() if keys & changed]
    return {name: CLAIMS[name].judge(evidence, "", {})["verdict"] for name in about}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_breaks_the_claims_about_what_it_changes(fault, read_by):
    found = verdicts_after(fault, read_by)
    assert len(found) >= 6
    others = {name: verdict for name, verdict in found.items() if verdict != "does not hold"}
    assert others == NOT_REFUTED.get(fault, {})
