"""What the theory recommends for a mixture: each penalty's best λ, and the most sparsity."""

from dataclasses import asdict
from typing import Any

import numpy as np

from onebit import storage
from onebit.theory.advice import best_lambda, most_sparsity


def run(output: str, *, penalties: list[str], target_error: float, **mixture: Any) -> None:
    rows = [
        {"goal": "least error", "penalty": penalty}
        | asdict(best_lambda(**mixture, penalty=penalty))
        for penalty in penalties
    ]
    rows.append({"goal": f"most sparsity at error ≤ {target_error:g}", "penalty": "l1"})
    if sparsest := most_sparsity(**mixture, target_error=target_error):
        lam, share, error = sparsest
        rows[-1] |= {"lambda_": lam, "error": error, "compressed_error": error, "share": share}
    table: dict[str, Any] = {name: [row[name] for row in rows] for name in ("goal", "penalty")}
    for name in ("lambda_", "error", "compressed_error", "share"):
        table[name.rstrip("_")] = np.array([row.get(name) for row in rows], dtype=float)
    with storage.create(output, "advice", mixture | {"target_error": target_error}) as file:
        file.put({"table": table})
