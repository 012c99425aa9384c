"""Errors, margins and shares of a block's weights, whole and compressed."""

import logging
from collections import defaultdict
from contextlib import ExitStack

import numpy as np

from onebit import storage
from onebit.arrays import Floats
from onebit.compression import boundary_share, nonzero_share, one_bit, sparsify
from onebit.metrics import gmm_errors, gmm_margin
from onebit.metrics.linear import sample_errors
from onebit.samples import Sample, samples
from onebit.solvers.penalties import PENALTIES

log = logging.getLogger(__name__)


def _measure(
    W: Floats, compression: str | None, kept: Floats | None, sample: Sample, sigma: float | None
) -> dict[str, Floats]:
    """Each quantity along the grid. `kept` is the predicted non-zero share, where there is one."""
    forms, measured = {"error": W}, {}
    if compression == "sparse":
        if kept is not None:
            forms["error_sparsified"] = sparsify(W, kept)
        measured["nonzero_share"] = nonzero_share(W)
    elif compression == "one_bit":
        # One factor for all classes changes no argmax, but keeps the intercept in proportion.
        forms["error_one_bit"] = one_bit(W) * np.abs(W).mean(axis=(1, 2), keepdims=True)
        measured["boundary_share"] = boundary_share(W)
    if sigma is not None:
        means = sample.group["means"]
        errors = {name: gmm_errors(form, means, sigma) for name, form in forms.items()}
        measured["margin"] = gmm_margin(W, means, sigma)
    else:
        test = (*sample.test(), sample.preprocessing.intercept)
        errors = {name: sample_errors(form, *test) for name, form in forms.items()}
    if compression == "sparse":
        # With no predicted share, the sparsity is the solution's own.
        errors.setdefault("error_sparsified", errors["error"])
    return errors | measured


def run(output: str, *, dataset: str, weights: list[str], theory: str | None) -> None:
    """The files `weights` hold the same trials at different λ."""
    with ExitStack() as stack:
        data, *files = (stack.enter_context(storage.read(path)) for path in [dataset, *weights])
        parameters = files[0].parameters
        lambdas, distinct = np.unique([file["lambdas"] for file in files], return_index=True)
        kept = None
        if theory:
            with storage.read(theory) as file:
                rows = np.searchsorted(file["paper/lambda"], lambdas)
                kept = file["paper/nonzero_share"][rows]
        compression = PENALTIES[parameters["penalty"]].compression
        trials = files[0].group("trials").names()
        results: dict[str, dict[str, list[Floats]]] = defaultdict(lambda: defaultdict(list))
        for sample in samples(data):
            if sample.name not in trials:
                continue
            solved = {
                name: np.concatenate([f[f"trials/{sample.name}/{name}"] for f in files])[distinct]
                for name in ("weights", "gap", "objective")
            }
            W = solved.pop("weights")
            measured = _measure(W, compression, kept, sample, data.parameters.get("sigma"))
            for group, arrays in {"certificate": solved, "quantities": measured}.items():
                for name, array in arrays.items():
                    results[group][name].append(array)
            log.info("trial %s: least error %.3g", sample.name, measured["error"].min())
    with storage.create(output, "evaluation", parameters) as file:
        file.put({"lambdas": lambdas, "trials": np.array(trials, dtype=int), **results})
