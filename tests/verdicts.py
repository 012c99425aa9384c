"""The verdict that the default run gives on each claim."""

from onebit.paper.claims import KINDS

CLAIMS = {claim.id: claim for claims in KINDS.values() for claim in claims}
FAILING = {
    "mnist_any_c",
    "sparsified_small_lambda",
    "boundary_measured",
    "few_weights_left",
    "mnist_iid",
}
VERDICTS = {name: "does not hold" if name in FAILING else "holds" for name in CLAIMS}
