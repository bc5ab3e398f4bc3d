"""The pooled covariance: what the errors would be if all rows were equally noisy."""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from robustreg.inference.equations import Equations, inverse
from robustreg.kernels.row_variances import believe, cap_factors, excess_sizes, log_variance_noise
from robustreg.validation import Floats

# tools/constants/blend.py shows how the tests' levels respond to each of these.
NOISE_REACH = 10.0
"""Residuals up to this many scales, about twice the usual rejection point, may be mere noise."""
TREND_EVIDENCE = 1.5
"""A rise in spread counts by half once it is this many standard errors, times 1 + p/n."""
TREND_LAG = 6.0
"""A rise counts more by this times h, since the fit absorbs it where few rows decide."""
TREND_POWER = 2.0
"""A row's variance grows like this power of the weight that the loss takes from a wider error."""
TREND_CEILING = 160.0
"""The most that the trend multiplies a row's variance by."""
TREND_LEVERAGE = 0.01
"""The hat value at which half of that ceiling is allowed. It fades as the sandwich takes over."""

_LARGISH = 1.5  # scales: a residual just past Huber's corner, which every robust loss resists


def pooled_variance(equations: Equations) -> float:
    """τ² = Σψ²·Σw(1 − h)/(Σ∂ψ/∂y)², for which the covariance is s²τ²(XᵀWX)⁻¹.

    For least squares this is the classical one. Taking the slope from ∂ψ/∂y, and not from ψ′, keeps
    it right when p is a good share of n (Bellec and Shen 2022).
    """
    scores = equations.scores
    return float(scores @ scores) * equations.residual_df / equations.total_slope**2


def pooled_df(equations: Equations) -> float:
    """The degrees of freedom of :func:`pooled_variance`, from what each row adds to its log."""
    noise = log_variance_noise(equations.scores, equations.slopes, equations.weights)
    design = equations.design
    return max(min(2 / (noise + 1e-300) / design.n, 1.0) * (design.n - design.p), 1.0)


def tail_residual(equations: Equations) -> float:
    """The size that a new standardised error exceeds one time in twenty."""
    sizes = equations.studentised_sizes
    place = min(0.95 * (len(sizes) + 1), len(sizes)) - 1
    below = min(int(place), len(sizes) - 2)
    tail = np.partition(sizes, below)[below:]
    return float(tail[0] + (place - below) * (tail[1:].min() - tail[0]))


class Residuals(NamedTuple):
    """What the residuals say if all are pooled."""

    variance: float
    df: float
    actual_tail: float
    implied_tail: float
    """The 95% point of normal errors with this variance."""

    @classmethod
    def of(cls, equations: Equations) -> Self:
        variance, df = pooled_variance(equations), pooled_df(equations)
        implied = float(special.stdtrit(df, 0.975) * variance**0.5)
        return cls(variance, df, tail_residual(equations), implied)

    @property
    def heaviness(self) -> float:
        """The actual tail over the implied one, if it is the longer."""
        return min(max(self.actual_tail / (self.implied_tail + 1e-300), 1.0), 1e9)


def tail_factors(equations: Equations, residuals: Residuals) -> Floats:
    """How much each row's variance exceeds the pooled one because it could hide a gross error.

    A row with hat value h shows only √(1 − h) of its error, so the loss resists less there, and
    not at all in a level of one row. The factor compares the score of such a row at the errors'
    own 95% point with its score at the point that the pooled variance implies.
    """
    actual, implied = residuals.actual_tail, residuals.implied_tail
    if actual <= implied:
        return np.ones(equations.design.n)
    shown, loss = np.sqrt(1 - equations.hat), equations.loss
    ratio = loss.weight(actual * shown) / (loss.weight(implied * shown) + 1e-300)
    return np.maximum(actual / implied * ratio, 1.0) ** 2


def within_reach(sizes: Floats) -> Floats:
    """Falls smoothly from 1 to 0, as a standardised residual goes from noise to a gross error."""
    return (1 - np.minimum(sizes / NOISE_REACH, 1.0) ** 2) ** 2


def trend_factors(equations: Equations, deciding_share: float) -> Floats:
    """How much each row's variance exceeds the pooled one because the spread rises towards it.

    Where few rows decide, the fit follows some and rejects the others, and neither kind shows the
    noise there. Their neighbours do: this regresses the residuals' sizes on the predictors
    (Glejser 1969), and believes a rise as far as it stands out from its own standard error. The
    residuals must lie about 0. The less the ``deciding_share`` of them, the more a rise counts.
    """
    hat, loss, rise = equations.hat, equations.loss, _believed_rise(equations)
    kept = loss.weight(_LARGISH)
    # If a loss takes weight from ordinary rows too, XᵀWX already shows some of the rise.
    rise *= np.sqrt(kept / (loss.weight(0.0) + 1e-100)) + TREND_LAG / deciding_share * hat
    lost = kept / (loss.weight(_LARGISH * (1 + rise)) + 1e-100)
    lost **= TREND_POWER
    cap_factors(lost, hat, TREND_CEILING / deciding_share, TREND_LEVERAGE)
    return lost


def trending_covariance(equations: Equations, variances: Floats, factors: Floats) -> Floats:
    """The whitened covariance, if each row's variance is multiplied by its trend factor.

    A loss gives noisy rows less pull, so quiet rows decide whatever they can. The factor is split
    in thirds: one raises the variance of the row's score, and two come from its lower pull. A
    coefficient that rests on noisy rows alone gets all three. This overwrites ``factors``.
    """
    third = np.cbrt(factors, out=factors)
    pulls = equations.weights / third
    pulled = equations.under(pulls)
    bread = inverse(pulled.gram(pulls))
    third *= variances
    return bread @ pulled.gram(third) @ bread


def _believed_rise(equations: Equations) -> Floats:
    hat, sizes, spreads = equations.hat, equations.studentised_sizes, equations.spreads
    say = within_reach(sizes) * (1 - hat) * equations.positions
    excess, evidence, variances = excess_sizes(sizes, say, spreads, hat)
    del say
    rise, noise = equations.projected(excess), equations.projected_variances(variances)
    del excess, variances
    seen = equations.projected(evidence)
    seen -= spreads * evidence  # a row is no witness for itself
    believe(rise, seen, noise, TREND_EVIDENCE * (1 + equations.rank / len(hat)))
    return rise
