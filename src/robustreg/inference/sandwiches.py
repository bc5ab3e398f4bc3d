"""Covariances that allow for heteroscedasticity, or for dependence within clusters."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from robustreg.design import Design
from robustreg.inference.absorbed import unweighted_equations
from robustreg.inference.blend import Blend, Weight
from robustreg.inference.covariance import Covariance, quadratic_forms
from robustreg.inference.equations import Equations
from robustreg.validation import Floats, Integers

FULL = 1 - 1e-9
"""A hat value that is 1 but for rounding."""


@dataclass(frozen=True)
class Sandwich:
    """The sum of squares of each row's, or each cluster's, influence on ``beta``.

    Each cluster's scores are first multiplied by (I − H)^(−``power``). See MacKinnon and White
    (1985), and Bell and McCaffrey (2002).
    """

    power: float
    counts_coefficients: bool = False

    def __call__(self, equations: Equations) -> Covariance:
        return self.of(equations, None)

    def of(self, equations: Equations, clusters: Integers | None) -> Covariance:
        """The sandwich over these clusters, or over the rows."""
        design, scores = equations.design, _deleted_scores(equations, clusters, self.power)
        if clusters is None:
            meat, units, df = equations.meat(scores), design.n, None
        else:
            sums = np.array([np.bincount(clusters, row) for row in equations.terms(scores)])
            meat, units, df = sums @ sums.T, sums.shape[1], sums.shape[1] - 1
        if self.counts_coefficients:
            meat *= units / (units - 1) * (design.n - 1) / (design.n - design.p)
        elif clusters is not None:
            meat *= (units - 1) / units
        whitened = equations.bread @ meat @ equations.bread
        return Covariance(equations, whitened, df, own_directions(design, clusters)[0])


class GuardedSandwich(Blend):
    """HC3, on the degrees of freedom that each hypothesis leaves it.

    A loss that rejects rows can reject the very ones that show a group to be noisy. So unless the
    fit is least squares, the blend is a floor under the sandwich.
    """

    def __init__(self, equations: Equations) -> None:
        super().__init__(equations)
        hc3 = Sandwich(1.0)(equations)
        self._hc3, self.non_estimable = hc3.whitened, hc3.non_estimable
        self._floored = not equations.loss.is_quadratic

    def _blended(
        self, directions: Floats, sandwich: Floats, plain: Floats, noise: Floats, weight: Weight
    ) -> tuple[Floats, Floats]:
        hc3 = quadratic_forms(directions, self._hc3)
        weight = weight if self._floored else 1.0
        floor, doubt = super()._blended(directions, sandwich, plain, noise, weight)
        return np.maximum(hc3, floor * self._floored), doubt

    def _together(self, directions: Floats) -> tuple[Floats, float]:
        blend, df = super()._together(directions)
        return blend if self._floored else directions @ self._hc3 @ directions.T, df


def hat_root(equations: Equations, clusters: Integers | None) -> Floats:
    """Q, for which each cluster's block of QQᵀ is its hat matrix, beyond any absorbed levels."""
    weights = equations.weights
    return equations.beyond_levels(equations.rows * np.sqrt(weights), weights, clusters, 0.5).T


def _deleted_scores(equations: Equations, clusters: Integers | None, power: float) -> Floats:
    """The scores, times (I − H)^(−``power``) within each cluster."""
    if not power:
        return equations.scores
    weights, root = equations.weights, np.sqrt(equations.weights)
    q = hat_root(equations, clusters)
    r: Floats = equations.beyond_levels(root * equations.u, weights, clusters, power / 2)
    r = _without_leverage(q, r, clusters, power)
    r = equations.beyond_levels(r, weights, clusters, power / 2)
    if clusters is not None and equations.design.table.absorbed:
        # A cluster's own dummy was cleared at right angles in other coordinates than these.
        for rows, directions, hat in leverages(q, clusters):
            if count := np.count_nonzero(hat.max(axis=0) >= FULL):
                own: Floats = np.zeros((count, len(r)))
                own[:, rows] = (directions * (hat >= FULL)[:, None])[..., :count].transpose(2, 0, 1)
                own = equations.beyond_levels(own, weights, clusters, 0.5).T[rows]
                r[rows] -= (own @ (np.linalg.pinv(own) @ r[rows, None]))[..., 0]
    return root * r


def _without_leverage(q: Floats, r: Floats, clusters: Integers | None, power: float) -> Floats:
    """Undo the share of the weighted residuals ``r`` that the fit has absorbed."""
    adjusted = r.copy()
    for rows, directions, hat in leverages(q, clusters):
        # Where the hat value is 1, as for a cluster's own dummy, no residual is left.
        inflation = np.where(hat < FULL, (1 - np.minimum(hat, FULL)) ** -power, 0.0)
        parts = np.einsum("gij,gi->gj", directions, r[rows]) * (inflation - 1)
        adjusted[rows] += np.einsum("gij,gj->gi", directions, parts)
    return adjusted


def own_directions(design: Design, clusters: Integers | None) -> tuple[Floats, Integers]:
    """Unit vectors, as rows, of the changes in ``beta`` that move only one cluster or one row.

    Its residuals cannot show its noise, so a sandwich says nothing about these directions.
    The second result holds the cluster or row that each one moves.
    """
    equations = unweighted_equations(design)
    root, q = equations.whole_root, hat_root(equations, clusters)
    moves = [np.empty((0, len(root)))]
    owners = []
    for rows, directions, hat in leverages(q, clusters):
        units, axes = np.nonzero(hat >= FULL)
        moves.append(np.einsum("gi,gij->gj", directions[units, :, axes], q[rows[units]]))
        owners.append(rows[units, 0] if clusters is None else clusters[rows[units, 0]])
    changes = np.concatenate(moves) @ root
    changes /= np.linalg.norm(changes, axis=1, keepdims=True)
    return changes[:, : equations.root.shape[1]], np.concatenate(owners)


def leverages(q: Floats, clusters: Integers | None) -> Iterator[tuple[Integers, Floats, Floats]]:
    """For the clusters of each size: their rows, and the eigenvectors and values of their hats."""
    if clusters is None:
        yield np.arange(len(q))[:, None], np.ones((len(q), 1, 1)), np.sum(q * q, 1, keepdims=True)
        return
    sizes, order = np.bincount(clusters), np.argsort(clusters, kind="stable")
    for size in np.unique(sizes):
        rows = order[sizes[clusters[order]] == size].reshape(-1, size)
        directions, values, _ = np.linalg.svd(q[rows], full_matrices=False)
        yield rows, directions, values**2
