"""The arithmetic on each row behind the default covariance, with no temporary arrays."""

import numpy as np

from robustreg.kernels.jit import kernel
from robustreg.kernels.linalg import BLOCK, subtract_combination
from robustreg.validation import Floats


@kernel
def row_forms(rows: Floats, matrix: Floats) -> Floats:
    """xᵀMx for each column x of ``rows``, where M is symmetric."""
    forms, zeros, work = np.zeros(rows.shape[1]), np.zeros(BLOCK), np.empty(BLOCK)
    lower = -2.0 * matrix
    for j in range(len(rows)):
        lower[j, j] = -matrix[j, j]
    for first in range(0, len(forms), BLOCK):
        out = forms[first : first + BLOCK]
        for j in range(len(rows)):
            subtract_combination(zeros, rows, lower[j, : j + 1], first, work[: len(out)])
            row = rows[j, first:]
            for i in range(len(out)):
                out[i] += row[i] * work[i]
    return forms


@kernel
def fourth_moments(directions: Floats, rows: Floats, weights: Floats) -> Floats:
    """Σᵢ weightsᵢ·(dᵀxᵢ)⁴ for each row d of ``directions``, over the columns xᵢ of ``rows``."""
    moments, zeros, work = np.zeros(len(directions)), np.zeros(BLOCK), np.empty(BLOCK)
    for first in range(0, len(weights), BLOCK):
        some = weights[first : first + BLOCK]
        for k in range(len(directions)):
            subtract_combination(zeros, rows, directions[k], first, work[: len(some)])
            total = 0.0
            for i in range(len(some)):
                total += some[i] * (work[i] * work[i]) ** 2
            moments[k] += total
    return moments


@kernel
def log_variance_noise(scores: Floats, slopes: Floats, weights: Floats) -> float:
    """The sum of squares of what each row adds to log(Σψ²·Σw/(Σψ′)²)."""
    squares = slope = weight = noise = 0.0
    for i in range(len(scores)):
        squares, slope, weight = squares + scores[i] ** 2, slope + slopes[i], weight + weights[i]
    a, b, c = 1 / squares, 2 / slope, 1 / weight
    for i in range(len(scores)):
        noise += (a * scores[i] ** 2 - b * slopes[i] + c * weights[i]) ** 2
    return noise


@kernel
def excess_sizes(
    sizes: Floats, say: Floats, spreads: Floats, hat: Floats
) -> tuple[Floats, Floats, Floats]:
    """How far each residual's size exceeds the mean, times the row's ``say``.

    Then the same as evidence of a rise, and the variance of that. In the evidence, near rows count
    for most: else one bad leverage point would prove a rise.
    """
    n = len(sizes)
    excess, evidence, variances = np.empty(n), np.empty(n), np.empty(n)
    total = weighted = 0.0
    for i in range(n):
        total, weighted = total + say[i], weighted + say[i] * sizes[i]
    per_mean = total / (weighted + 1e-300)
    even_excess = even_say = squares = say_squares = 0.0
    for i in range(n):
        excess[i] = say[i] * (sizes[i] * per_mean - 1)
        evidence[i] = even = 1 / (spreads[i] + 1 / n)
        even_excess, even_say = even_excess + even * excess[i], even_say + even * say[i]
        squares, say_squares = squares + excess[i] ** 2, say_squares + say[i] ** 2
    level, variance = even_excess / even_say, squares / say_squares
    for i in range(n):
        # Rows that share a coefficient mirror each other's residuals, by their hat values.
        variances[i] = variance * (evidence[i] * say[i]) ** 2 / (1 - hat[i])
        evidence[i] *= excess[i] - say[i] * level
    return excess, evidence, variances


@kernel
def believe(rise: Floats, seen: Floats, noise: Floats, threshold: float) -> None:
    """Scale each ``rise`` down, by half where ``seen`` is ``threshold`` standard errors."""
    for i in range(len(rise)):
        odds = (max(seen[i], 0.0) ** 2 / (threshold * threshold * noise[i] + 1e-300)) ** 3
        rise[i] = min(max(rise[i], 0.0), 1e9) * (1 - 1 / (1 + odds))


@kernel
def cap_factors(wanted: Floats, hat: Floats, ceiling: float, half_at: float) -> None:
    """Hold each factor smoothly between 1 and a share of ``ceiling`` that rises with ``hat``."""
    for i in range(len(wanted)):
        excess, most = max(wanted[i] - 1, 0.0), ceiling * hat[i] / (hat[i] + half_at)
        wanted[i] = 1 + excess * most / (excess + most + 1e-300)
