"""How the level of the default Wald tests responds to each constant of the blended covariance.

The constants were set by simulation, to keep the hardest cells of benchmarks/null_designs.py inside
the band of 3–8%. For each, this prints the lowest and highest rate over those cells, and the summed
distance from the band, at half its value, at its value and at twice its value. The seed is not the
benchmark's.
"""

import argparse
import copy
import sys
from pathlib import Path

import numpy as np
from comparison import in_turn

import robustreg as rr
from robustreg.inference import blend, neighbours, pooled

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from levels import HIGH, LOW, pvalues
from null_designs import CELLS

HARDEST = (
    "normal, n=20, p=5",
    "normal, n=100, p=25",
    "log-normal(1), n=100, p=4",
    "log-normal(1), n=400, p=4",
    "a group of 20 in 200",
    "grunfeld, n=220",
    "edwards, n=194",
)
TREND = ["NOISE_REACH", *(name for name in vars(pooled) if name.startswith("TREND_"))]
BLEND = ["POOLED_DF", "LEAST_DF", "TREND_DOUBT"]
CONSTANTS = {
    "mm": [*((blend, name) for name in BLEND), *((pooled, name) for name in TREND)],
    "t": [(neighbours, "EASING")],
    "lad": [(neighbours, "SMOOTHING"), (pooled, "TREND_LAG")],
}


def rates(fits: dict) -> np.ndarray:
    """Each fit is copied, so that its covariance is computed afresh."""
    found = []
    for cell, sample in fits.items():
        table = [list(pvalues(copy.copy(fit), cell, False).values()) for fit in sample]
        found += list(np.mean(np.array(table) < 0.05, axis=0))
    return np.array(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    cells = [cell for cell in CELLS if cell.layout.name in HARDEST and cell.law != "t₃"]
    for method, constants in CONSTANTS.items():
        fits = {cell: [rr.fit(X, y, method) for X, y in cell.samples(runs, 1)] for cell in cells}
        factors = np.array([0.5, 2.0])
        rivals = [(module, name, getattr(module, name) * factors) for module, name in constants]
        for label in in_turn(rivals):
            found = rates(fits)
            outside = np.abs(found - np.clip(found, LOW, HIGH)).sum()
            levels = f"{found.min():.1%} to {found.max():.1%}, outside by {outside:.1%}"
            print(f"{method}. {label}: {levels}", flush=True)


if __name__ == "__main__":
    main()
