"""Draws flowers.csv, a made-up table: mixed units, unequal classes, a tenth of labels wrong."""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
species = np.array(["aster", "dahlia", "iris", "poppy"])
truth = rng.permutation(np.repeat(np.arange(4), [240, 160, 120, 80]))
X = 0.45 * rng.standard_normal((4, 36))[truth] + rng.standard_normal((len(truth), 36))
units = {"length_mm": (40, 6), "mass_g": (0.8, 0.1), "reflectance": (5000, 700)}
columns = {
    f"{name}_{i + 1}": mean + spread * X[:, 12 * group + i]
    for group, (name, (mean, spread)) in enumerate(units.items())
    for i in range(12)
}
labels = np.where(rng.random(len(truth)) < 0.1, (truth + rng.integers(1, 4, len(truth))) % 4, truth)
table = pd.DataFrame(columns).assign(species=species[labels])
table.to_csv(Path(__file__).with_name("flowers.csv"), index=False, float_format="%.4g")
