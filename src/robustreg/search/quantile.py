"""Exact regression quantiles: the simplex method, run on as few of the cases as will do."""

from typing import NamedTuple

import numpy as np

from robustreg.kernels import simplex
from robustreg.kernels.linalg import residuals, weighted_gram
from robustreg.progress import counting, tick
from robustreg.search.irls import near_least_deviations
from robustreg.search.leverages import leverages
from robustreg.search.nonzeros import Products
from robustreg.validation import Floats, Integers

_ROUNDING = 4 * float(np.finfo(float).eps)
_NARROW = 12
"""With more coefficients, a rough start saves more pivots than it costs."""
_WORK_PER_CALL = 200_000_000
"""Multiplications after which a kernel hands back to Python, which can then notice Ctrl-C."""


class Vertex(NamedTuple):
    """A plane through p cases."""

    beta: Floats
    basis: Integers
    """The cases on the plane. An entry is negative if the regressors lack full rank."""
    optimal: bool


@counting("Simplex method", "pivots")
def regression_quantile(data: Floats, quantile: float = 0.5) -> Vertex:
    """Minimise Σ rᵢ(τ − 1{rᵢ < 0}) exactly (Koenker and Bassett 1978).

    Parameters
    ----------
    data : array of shape (p + 1, n)
        Standardised regressors, then the response.
    quantile : float
        τ, between 0 and 1. One half gives least absolute deviations.
    """
    p, n = len(data) - 1, data.shape[1]
    products = Products(data)
    if _band_size(n, p, quantile) < n // 4:
        basis, r, metric = _solve_by_bands(data, quantile)
    else:
        basis, r, ones = np.empty(p, np.int64), np.zeros(n), np.empty(n)
        basis.fill(-1)  # np.full and np.ones take as long as a pivot of a small fit
        ones.fill(1.0)
        metric = products.gram(ones)
    return _pivot(products, quantile, np.zeros(p), metric, basis, r)


def _pivot(
    products: Products, quantile: float, pull: Floats, metric: Floats, basis: Integers, r: Floats
) -> Vertex:
    """Run the simplex method from ``basis`` to the end, updating ``basis`` and ``r``."""
    p, n, data, (places, values) = len(basis), len(r), products.data, products.entries
    beta, rounding = np.zeros(p), _ROUNDING
    if p > _NARROW and basis.max() < 0:
        steps = 1 + round(16 * quantile * (1 - quantile))  # the median says less of the extremes
        rough = near_least_deviations(data, beta, steps, products)
        beta[:] = np.where(np.isfinite(rough), rough, 0.0)
    pivots = min(50 + 4 * p, 1 + _WORK_PER_CALL // (n * p))
    # Real problems take some 10p pivots. The cap only rules out an endless loop.
    for _ in range(100 + 2000 * p // pivots):
        state = simplex.descend(
            data, places, values, quantile, pull, metric, basis, r, beta, rounding, pivots
        )
        if state in (simplex.OPTIMAL, simplex.UNBOUNDED):
            break
        tick("pivots", pivots)
        if state == simplex.LOOKS_OPTIMAL:  # if the check disagrees, do not chase noise for ever
            rounding = min(2 * rounding, 1e-10)
    return Vertex(beta, basis, state == simplex.OPTIMAL)


def _band_size(n: int, p: int, quantile: float) -> int:
    """The size of a pilot sample whose error leaves about as many residuals' signs in doubt."""
    return int(2.0 * (n * n * p * 4 * quantile * (1 - quantile)) ** (1 / 3)) + 500


def _solve_by_bands(data: Floats, quantile: float) -> tuple[Integers, Floats, Floats]:
    """Portnoy and Koenker's (1997) shortcut to a basis that is nearly always optimal.

    A case far from a pilot fit is on the same side of the optimum, and there its term of the
    objective is linear. So only a band of near cases needs pivoting. Returns the basis, the
    residuals, and a multiple of XᵀX.
    """
    p, n = len(data) - 1, data.shape[1]
    size, generator = _band_size(n, p, quantile), np.random.default_rng(0)
    # Without this dither, a pilot fit could not tell on which side tied cases belong.
    dither = 2e-10 * (generator.random(size=(n,)) - 0.5)

    def subset(cases: Integers) -> Floats:
        chosen = data.take(cases, axis=1)
        chosen[p] += dither[cases]
        return chosen

    def dithered_residuals(beta: Floats) -> Floats:
        r = residuals(data, beta)
        r += dither
        return r

    cases = ((np.arange(size) + generator.random(size)) * (n / size)).astype(np.int64)
    sample = subset(np.minimum(cases, n - 1, out=cases))
    pilot, metric = regression_quantile(sample, quantile), weighted_gram(sample[:-1], np.ones(size))
    basis = np.where(pilot.basis < 0, -1, cases[pilot.basis])
    r = dithered_residuals(pilot.beta)
    distance = leverages(data[:-1], metric)  # in place from here, since fresh memory is slow
    distance += 1e-300
    np.sqrt(distance, out=distance)
    np.divide(r, distance, out=distance)
    np.abs(distance, out=distance)
    distance[basis[basis >= 0]] = 0.0

    while size < n // 2:
        in_band = distance <= np.partition(distance, size)[size]
        while np.count_nonzero(in_band) < 2 * size:
            cases = np.flatnonzero(in_band)
            scores = quantile - (r < 0)
            scores[cases] = 0.0
            pull = data[:-1] @ scores
            slots = np.where(basis < 0, -1, np.searchsorted(cases, basis))
            band = _pivot(Products(subset(cases)), quantile, pull, metric, slots, r[cases])
            if not band.optimal:
                break
            moved = dithered_residuals(band.beta)
            misplaced = ((moved < 0) != (r < 0)) & ~in_band
            if not misplaced.any():
                return np.where(slots < 0, -1, cases[slots]), moved, metric
            in_band |= misplaced
        size *= 3
    return basis, r, metric
