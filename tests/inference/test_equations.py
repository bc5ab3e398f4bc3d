"""What holds of every covariance, because each is written once over the estimating equations."""

import numpy as np
import pandas as pd
import pytest
from reference import regression_sample

import robustreg as rr
from robustreg.fitting.methods import METHODS
from robustreg.inference.blend import Blend
from robustreg.inference.equations import Equations
from robustreg.inference.pooled import pooled_variance, trending_covariance

WITH_ERRORS = [name for name, method in METHODS.items() if method.traits.has_errors]
X, y = regression_sample(120, 3, seed=0, vertical=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_the_trait_says_which_methods_have_errors(method):
    fit = rr.fit(X[:40, :1], y[:40], method)
    assert fit.bse.notna().all() == fit.traits.has_errors


@pytest.mark.parametrize("options", [{}, {"cov_type": "hc"}, {"groups": np.arange(120) // 4}])
@pytest.mark.parametrize("method", WITH_ERRORS)
def test_errors_tests_and_intervals_agree(method, options):
    fit = rr.fit(X, y, method, **options)
    np.testing.assert_allclose(np.diag(fit.cov_params()), fit.bse**2)
    assert np.linalg.eigvalsh(fit.cov_params()).min() > 0
    test = fit.wald_test("x2", fit.conf_int().loc["x2", 0])
    assert (test.pvalue, test.df_resid) == pytest.approx((0.05, fit.df_params["x2"]))
    at_origin = fit.predict(np.zeros((1, 3)), "confidence").iloc[0]
    np.testing.assert_allclose(at_origin[["lower", "upper"]], fit.conf_int().iloc[0])


def test_a_method_keeps_its_abilities_under_another_name(monkeypatch):
    monkeypatch.setitem(METHODS, "other", METHODS["mm"])
    fit, other = (rr.fit(X, y, name) for name in ("mm", "other"))
    assert other.deviance_test("x1", 5).statistic == fit.deviance_test("x1", 5).statistic
    assert other.bias_test().equals(fit.bias_test())
    assert other.bootstrap(20).kind == "fast"
    assert rr.fit(X, y, "other", cov_type="hc").bse.equals(rr.fit(X, y, cov_type="hc").bse)


def test_for_least_squares_the_pooled_variance_is_the_classical_one():
    assert pooled_variance(rr.fit(X, y, "ols").covariance.equations) == pytest.approx(1)


def test_a_group_mean_gets_the_whole_trend_factor_of_its_own_rows():
    groups = np.repeat(np.eye(2), 60, axis=0)
    fit = rr.fit(groups, y, intercept=False)
    equations = fit.covariance.equations
    means = fit.design.jacobian @ equations.root.T
    plain, noisy = (
        np.diag(means @ trending_covariance(equations, equations.weights, factors) @ means.T)
        for factors in (np.ones(120), groups @ [1.0, 27.0])
    )
    np.testing.assert_allclose(noisy / plain, [1, 27])


def test_noisy_rows_cost_less_where_quiet_ones_can_decide():
    equations, factors = rr.fit(X, y).covariance.equations, np.where(X[:, 0] > 1, 27.0, 1.0)
    if_they_kept_their_pull = equations.gram(equations.weights * factors)
    covariance = trending_covariance(equations, equations.weights, factors)
    assert np.linalg.eigvalsh(covariance).min() > 1
    assert np.linalg.eigvalsh(if_they_kept_their_pull - covariance).min() > 0


@pytest.mark.parametrize("method", ["m", "mm"])
def test_a_joint_test_depends_only_on_the_space_tested(method):
    mixing = np.array([[2.0, 1, 0], [0, 1, 3], [1, 0, 1]])
    tests = [
        rr.fit(columns, y - 5 * X.sum(axis=1), method).wald_test(["x1", "x2", "x3"])
        for columns in (X, X @ mixing + 7)
    ]
    assert tests[0].pvalue == pytest.approx(tests[1].pvalue, rel=1e-5)
    assert tests[0].distribution == tests[1].distribution
    assert tests[0].distribution in str(tests[0])


def test_with_many_rows_the_default_is_that_of_lmrob_even_for_skewed_unequal_errors():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50_000, 2))
    errors = (0.5 + np.abs(x[:, 0])) * rng.exponential(size=len(x))
    fit, limit = rr.fit(x, errors), rr.fit(x, errors, setting="lmrob")
    np.testing.assert_allclose(fit.conf_int(), limit.conf_int(), atol=0.02 * limit.bse.min())


@pytest.mark.parametrize("seed", range(5))
def test_the_scale_of_mm_lies_between_its_bounds_and_its_second_stage_descends(seed):
    columns, response = regression_sample(40, 9, seed, leverage=0.1)
    fit, start = rr.fit(columns, response), rr.fit(columns, response, "s")
    assert start.scale <= fit.scale <= start.scale * 40 / 30 * (1 + 1e-12)
    assert fit.objective <= fit.estimate.loss.rho(start.resid / fit.scale).sum()


@pytest.mark.parametrize("method", ["lad", "t", "coakley_hettmansperger", "rls", "tau"])
def test_a_wald_statistic_exceeds_that_of_the_neighbour_by_at_most_one(method):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        fit = rr.fit(rng.normal(size=(30, 4)), rng.normal(size=30), method)
        ours = fit.covariance.equations
        smooth = Blend(Equations(ours.design, ours.beta, ours.scale, ours.loss))
        theirs = smooth.wald(np.eye(5), ours.beta)[0]
        assert fit.covariance.wald(np.eye(5), fit.estimate.beta)[0] <= theirs + 1 + 1e-9


def test_the_errors_change_smoothly_as_a_row_gains_leverage():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 60))
    noise[0], errors = 0.0, []
    for x[0] in np.geomspace(3, 100, 480):
        errors.append(rr.fit(x, noise, "m").bse["x1"])
    # A row that crosses Huber's corner makes a step of 1/50, however fine the grid.
    assert np.abs(np.diff(np.log(errors))).max() < 0.03


def test_bad_leverage_points_do_not_change_the_errors():
    columns, response = regression_sample(400, 2, seed=0, leverage=0.1)
    ratio = rr.fit(columns, response).bse / rr.fit(columns[40:], response[40:]).bse
    np.testing.assert_allclose(ratio, 1, atol=0.05)


@pytest.mark.parametrize("options", [{}, {"groups": "id"}])
def test_one_wild_person_leaves_the_other_errors(options):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"id": np.arange(240) // 4, "x": rng.normal(size=240)})
    data["y"] = np.append([30, -30, 40, -40], rng.normal(size=236))
    error, without = (rr.fit("y ~ x + C(id)", d, "m", **options).bse["x"] for d in (data, data[4:]))
    assert error == pytest.approx(without, rel=0.25)


def test_a_level_that_is_rejected_whole_loses_only_its_own_error():
    level = np.arange(120) < 2
    response = np.where(level, [500, -500] * 60, y)
    start = [1, 5, 5, 5, 0]
    fit = rr.fit(np.c_[X, level], response, "m", loss="bisquare", start=start)
    assert list(fit.bse.isna()) == [False] * 4 + [True]
    assert "whole factor level" in str(fit.summary())


def test_prediction_intervals_use_the_new_rows_weights():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"income": rng.uniform(400, 4000, 2000)})
    data = data.assign(food=data.income * rng.normal(0.5, 0.05, 2000), w=data.income**-2)
    fit, new = rr.fit("food ~ income", data[:1000], prior_weights="w"), data[1000:]
    bounds = fit.predict(new, "prediction")
    assert new.food.between(bounds["lower"], bounds["upper"]).mean() == pytest.approx(
        0.95, abs=0.02
    )
    assert fit.predict(new[["income"]], "prediction", prior_weights=new.w[::-1]).equals(bounds)
    assert fit.predict(interval="prediction").equals(fit.predict(data[:1000], "prediction"))
    with pytest.raises(rr.InputError, match="add the column 'w'"):
        fit.predict(new[["income"]], "prediction")


@pytest.mark.parametrize("test", ["wald_test", "deviance_test"])
def test_labelled_hypotheses_are_matched_by_label(test):
    run = getattr(rr.fit(X, y), test)
    expected = run([[0, 0, 0, 1], [0, 1, -1, 0]], [5, 0]).statistic
    rows = [{"x3": 1}, {"x2": -1, "x1": 1}]
    frame = pd.DataFrame(rows, ["a", "b"]).fillna(0)
    assert run(rows, [5, 0]).statistic == pytest.approx(expected)
    assert run(frame, pd.Series({"b": 0, "a": 5})).statistic == pytest.approx(expected)
    by_name = run(["x1", "x2"], {"x2": 4.9, "x1": 5.1})
    assert by_name.statistic == pytest.approx(run(["x1", "x2"], [5.1, 4.9]).statistic)
    with pytest.raises(rr.InputError, match="no coefficient 'x9'"):
        run(pd.Series({"x9": 1}))
