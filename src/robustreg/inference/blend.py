"""The default covariance of the robust fits: the pooled one, blended with a sandwich.

The pooled covariance is steady, but wrong if the spread varies. A sandwich is right in the limit,
but noisy if few rows bear on the hypothesis. Each hypothesis gets the sandwich in the measure that
it can support one. The blend is our own; docs/inference.md derives it and measures it.
"""

import numpy as np
from scipy import special
from scipy.linalg import eigh

from robustreg.inference import pooled
from robustreg.inference.covariance import Covariance, quadratic_forms
from robustreg.inference.equations import Equations
from robustreg.kernels.row_variances import fourth_moments
from robustreg.validation import Floats, Mask

# tools/constants/blend.py shows how the tests' levels respond to each of these.
POOLED_DF = 2.0
"""The degrees of freedom, per restriction, at which the sandwich gets half the weight."""
LEAST_DF = 1.5
"""The fewest that a sandwich is credited with, since the t quantile explodes near 1."""
TREND_DOUBT = 0.5
"""The trend's part of the pooled variance has this share of the sandwich's 1/df."""

Weight = Floats | float

_LONE = 0.95  # keeps the noise of a lone row from swamping directions that it barely touches


class Blend(Covariance):
    """V = √(λS² + (1 − λ)P²), for the sandwich S (HC2) and the pooled covariance P.

    λ = η/(η + 2q) for q restrictions, where η is the sandwich's degrees of freedom (Bell and
    McCaffrey 2002; Pustejovsky and Tipton 2018). The root mean square leans to the larger of the
    two. For a joint test this is done along each axis of S against P. Tests take their degrees of
    freedom from the same blend, by Satterthwaite's rule.
    """

    def __init__(self, equations: Equations) -> None:
        bread, weights, hat = equations.bread, equations.weights, equations.hat
        meat = equations.meat(equations.scores / np.sqrt(1 - hat))
        super().__init__(equations, bread @ meat @ bread)
        residuals, centred = pooled.Residuals.of(equations), equations.centred
        self._pooled_df, self._tail = residuals.df, residuals.actual_tail
        # Heavy tails make the pooled variance noisy, but in step with the estimate's own error.
        about_zero = residuals if centred is equations else pooled.Residuals.of(centred)
        self._pooled_doubt = 1 / (residuals.df * about_zero.heaviness**2)
        trend = pooled.trend_factors(centred, equations.deciding_share)
        self._tails = pooled.tail_factors(equations, residuals)
        variances = residuals.variance * equations.positions
        for factor in (weights, self._tails):
            variances *= factor
        self._without_trend = equations.gram(variances)
        self._pooled = pooled.trending_covariance(equations, variances, trend)
        del trend

        # A row's part in any 1/df is below its hat value, so in a large sample few rows matter.
        felt = hat > min(0.01, equations.rank / 2000)
        rows = equations.rows
        share: Mask | float = felt
        if 2 * np.count_nonzero(felt) < len(felt):
            rows, share, variances, hat = rows.compress(felt, 1), 1.0, variances[felt], hat[felt]
        self._rows = rows
        # How much noisier this loss makes a variance than least squares does.
        roughness = max(equations.residual_df / weights.max() / self._pooled_df, 1.0)
        self._noise = roughness * share * variances * variances / (1 - _LONE * hat)

    def deviance_unit(self, combinations: Floats) -> tuple[float, float]:
        """Σψ²/Σ(∂ψ/∂y), and more along directions in which a row could hide a gross error."""
        equations = self.equations
        unit = np.sum(equations.scores**2) / equations.total_slope
        directions = np.linalg.qr(equations.root @ combinations.T)[0]
        tails = np.linalg.eigvalsh(
            directions.T @ equations.gram(equations.weights * self._tails) @ directions
        )
        # However gross the error, it costs no more than the loss charges for it.
        cost = 2 * equations.loss.rho(self._tail) / special.chdtri(1, 0.05)
        return float(np.minimum(unit * tails, max(cost, unit)).mean()), self._pooled_df

    def _each(self, directions: Floats) -> tuple[Floats, Floats]:
        pooled = quadratic_forms(directions, self._pooled) + 1e-300
        directions = directions / np.sqrt(pooled)[:, None]
        plain = quadratic_forms(directions, self._without_trend) + 1e-100
        noise = fourth_moments(directions, self._rows, self._noise) / (plain * plain)
        sandwich = quadratic_forms(directions, self.whitened)
        weight = 1 / (1 + POOLED_DF * noise)
        variances, doubt = self._blended(directions, sandwich, plain, noise, weight)
        return variances * pooled, np.minimum(1 / doubt, self.df)

    def _together(self, directions: Floats) -> tuple[Floats, float]:
        q = len(directions)
        pooled = directions @ self._pooled @ directions.T
        sandwich, axes = eigh(directions @ self.whitened @ directions.T, pooled)
        directions, back = axes.T @ directions, pooled @ axes
        plain = quadratic_forms(directions, self._without_trend) + 1e-100
        squares = (directions / np.sqrt(plain)[:, None] @ self._rows) ** 2
        inverse_df = 2 / (q + 1) * (squares * squares.sum(axis=0)) @ self._noise
        weight = 1 / (1 + POOLED_DF * q * inverse_df)
        noise = (squares * squares) @ self._noise
        variances, doubt = self._blended(directions, sandwich, plain, noise, weight)
        # The pooled variance errs alike in all directions. The rest of the doubt averages out.
        shared = np.minimum(doubt, self._pooled_doubt)
        doubt = shared.mean() + (doubt - shared).mean() / q**0.5
        return (back * variances) @ back.T, min(1 / doubt, self.df)

    def _blended(
        self, directions: Floats, sandwich: Floats, plain: Floats, noise: Floats, weight: Weight
    ) -> tuple[Floats, Floats]:
        """The variance, and 1/df, along directions in which the pooled variance is 1.

        ``plain`` is what the pooled variance would be with no trend.
        """
        squares = weight * sandwich * sandwich + (1 - weight) + 1e-300
        share = (weight * sandwich * sandwich / squares) ** 2
        noise = np.minimum(noise, 1 / LEAST_DF)
        pooled_doubt = self._pooled_doubt + TREND_DOUBT * noise * np.maximum(1 - plain, 0.0) ** 2
        return np.sqrt(squares), share * noise + (1 - share) * pooled_doubt + 1e-300
